"""The one paging routine: keyset pages and exact counts, of a whole list or of many jobs' parts of it."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import msgspec

from roundlog.db.enums import ActivityOrder
from roundlog.db.errors import InputError
from roundlog.db.ingest.records import EARLIEST, LATEST, Time
from roundlog.db.models import Recorded
from roundlog.db.queries.filters import Filter, Where, apply_filters, within
from roundlog.db.queries.reader import Reader
from roundlog.db.tables import Table

Row = TypeVar("Row", bound=Recorded)

_Duration = Annotated[int, msgspec.Meta(ge=-1, le=2**53)]
_Amount = Annotated[str, msgspec.Meta(pattern=r"^(-1|[0-9]{1,40}(\.[0-9]{1,100})?)\Z")]
_Id = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]+\Z")]


class _Order(NamedTuple):
    column: str
    sql: str  # as its index has it
    descending: bool
    cursor_type: Any


@dataclass(frozen=True, eq=False)
class Listing(Generic[Row]):
    """What sets one list apart from the others."""

    table: Table[Row]
    time: str  # the column behind periods, NEWEST and OLDEST
    filters: Mapping[str, Filter] = field(default_factory=dict)
    only: str = "true"  # which of the table's rows belong to the list

    def number(self, column: str) -> str:
        """The column as its index has it: null sorts below every number."""
        return f"coalesce({column}, -1)" if self.table.model._meta.fields_map[column].null else column

    def order(self, order: ActivityOrder) -> _Order:
        if order is ActivityOrder.SLOWEST:
            return _Order("duration_ms", self.number("duration_ms"), True, _Duration)
        if order is ActivityOrder.COSTLIEST:
            return _Order("cost_usd", self.number("cost_usd"), True, _Amount)
        return _Order(self.time, self.time, order is ActivityOrder.NEWEST, Time)


class PageRequest(Generic[Row]):
    def __init__(
        self,
        listing: Listing[Row],
        first: int,
        after: str | None,
        order: ActivityOrder,
        filter: Mapping[str, Any] | None = None,
    ) -> None:
        self.listing = listing
        self.first = first
        self.order = listing.order(order)
        self.filter = filter or {}
        self._name = f"{listing.table.name}:{order}"
        self.after = self._position(after) if after else None

    def cursor(self, row: Row) -> str:
        value = getattr(row, self.order.column)
        if self.order.cursor_type is _Amount:
            value = "-1" if value is None else f"{value:f}"
        return urlsafe_b64encode(
            msgspec.json.encode((self._name, -1 if value is None else value, row.id))
        ).decode()

    def _position(self, cursor: str) -> tuple[Any, str]:
        try:
            name, value, id = msgspec.json.decode(urlsafe_b64decode(cursor), type=tuple[str, Any, _Id])
            value = msgspec.convert(value, self.order.cursor_type)
            if name == self._name and (not isinstance(value, datetime) or EARLIEST <= value < LATEST):
                return Decimal(value) if isinstance(value, str) else value, id
        except (ValueError, RecursionError):
            pass
        raise InputError("`after` is not a cursor of this list in this order.")

    def where(self) -> Where:
        where = Where(self.listing.table)
        apply_filters(where, {"period": within(self.listing.time), **self.listing.filters}, self.filter)
        return where

    def source(self, where: Where, scope: str) -> str:
        conditions = " AND ".join([scope, self.listing.only, *where.conditions])
        return f'FROM "{self.listing.table.name}" WHERE account_id = $1 AND {conditions}'

    def sql(self, reader: Reader, where: Where, scope: str) -> str:
        """Selects one row more than the page holds, which tells whether another page follows."""
        key, direction, beyond = self.order.sql, *(("DESC", "<") if self.order.descending else ("ASC", ">"))
        if self.after:
            where.add(f"({key}, id) {beyond} ({where.bind(self.after[0])}, {where.bind(self.after[1])})")
        return (
            f"SELECT {reader.selection(self.listing.table)} {self.source(where, scope)}"
            f" ORDER BY {key} {direction}, id {direction} LIMIT {self.first + 1:d}"
        )


class Page(Generic[Row]):
    __slots__ = ("has_next_page", "job_id", "nodes", "request")

    def __init__(self, request: PageRequest[Row], rows: list[Row], job_id: str | None = None) -> None:
        self.request = request
        self.job_id = job_id
        self.nodes = rows[: request.first]
        self.has_next_page = len(rows) > request.first


_WHOLE_LIST = "account_id > 0"  # what the lists' partial indexes ask for
_ONE_JOB = "job_id = wanted.key"


def _for_jobs(where: Where, job_ids: Sequence[str], sql: str) -> str:
    return f"SELECT hit.* FROM unnest({where.bind(job_ids)}::text[]) AS wanted(key), LATERAL ({sql}) AS hit"


async def read_page(reader: Reader, request: PageRequest[Row]) -> Page[Row]:
    where = request.where()
    filtered = bool(where.conditions)
    sql = request.sql(reader, where, _WHOLE_LIST)
    return Page(request, await reader.rows(request.listing.table, sql, *where.args, filtered=filtered))


async def count_rows(reader: Reader, request: PageRequest[Row]) -> int:
    where = request.where()
    sql = f"SELECT count(*) {request.source(where, _WHOLE_LIST)}"
    [[count]] = await reader.fetch(sql, *where.args, filtered=True)
    return int(count)


async def read_job_pages(
    reader: Reader, request: PageRequest[Any], job_ids: Sequence[str]
) -> list[Page[Any]]:
    where = request.where()
    sql = _for_jobs(where, job_ids, request.sql(reader, where, _ONE_JOB))
    rows: dict[str, list[Any]] = {job_id: [] for job_id in job_ids}
    for row in await reader.rows(request.listing.table, sql, *where.args):
        rows[row.job_id].append(row)
    return [Page(request, rows[job_id], job_id) for job_id in job_ids]


async def count_job_rows(reader: Reader, request: PageRequest[Row], job_ids: Sequence[str]) -> list[int]:
    where = request.where()
    sql = _for_jobs(where, job_ids, f"SELECT wanted.key, count(*) {request.source(where, _ONE_JOB)}")
    counts = dict(await reader.fetch(sql, *where.args))
    return [counts[job_id] for job_id in job_ids]
