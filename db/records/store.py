"""Stores native records, so that any order and any repeat give the same result."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from ..enums import UNFINISHED, Rating, TriageState
from ..errors import InputError
from ..models import Feedback, Round
from ..models.tables import BY_KIND, TRIAGE_CHANGES, changed
from ..write.batch import Batch, write
from ..write.locks import Key
from ..write.triage import history_entry
from .parsing import parse_record
from .prepare import Prepared, Preparer

REOPENED_BY = "Roundlog"


class Rejection(msgspec.Struct):
    index: int
    message: str


class Receipt(msgspec.Struct):
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = []


class Request(NamedTuple):
    """One request's records, read and not yet stored."""

    records: dict[int, Prepared]  # by their index in the request
    rejected: list[Rejection]


class _Rank(NamedTuple):
    """Of two snapshots, the higher rank wins."""

    updated_at: datetime
    finished: bool


def _rank(row: Any) -> _Rank | None:
    """None for a record that is no snapshot."""
    if not hasattr(row, "updated_at"):
        return None
    if row.kind == Feedback.kind:
        return _Rank(row.updated_at, row.withdrawn)
    if row.kind != Round.kind:
        return _Rank(row.updated_at, row.status not in UNFINISHED)
    if row.sent_status:
        return _Rank(row.updated_at, row.sent_status not in UNFINISHED)
    return _Rank(row.updated_at, row.sent_ended_at is not None)


def _is_news(row: Any, old: Any) -> bool:
    """False for a repeat or an older snapshot. Raises InputError if the two cannot be ordered."""
    if old is None or old.digest is None:  # a native record replaces what a trace or its calls made
        return True
    if row.digest == old.digest:
        return False
    rank, old_rank = _rank(row), _rank(old)
    conflict = f"A different {row.kind} is already stored under this `id`"
    if rank is None or old_rank is None:
        raise InputError(f"{conflict}: this type cannot change")
    if rank == old_rank:
        raise InputError(f"{conflict}: give the newer one a later `updatedAt`")
    return rank > old_rank


async def with_triage_of(batch: Batch, old: Feedback, new: Feedback) -> Feedback:
    """A changed rating keeps its triage, unless it was dismissed and has turned into a thumbs down."""
    triage = {column: getattr(old, column) for column in old.table.columns if column.startswith("triage_")}
    rating = changed(new, **triage)
    turned_down = old.rating == Rating.UP and new.rating == Rating.DOWN and not new.withdrawn
    if turned_down and old.triage_state == TriageState.DISMISSED:
        rating.triage_state = TriageState.OPEN
        rating.triage_version += 1
        await TRIAGE_CHANGES.insert(batch.db, [history_entry(rating, REOPENED_BY, reopened=True)])
    return rating


async def _put_news(batch: Batch, request: Request, current: dict[Key, Any]) -> Receipt:
    """`current` has the newest row under each key, and is kept so."""
    receipt = Receipt(rejected=list(request.rejected))
    for index, prepared in request.records.items():
        row: Any = prepared.row
        old = current.get((row.kind, row.id))
        try:
            is_news = _is_news(row, old)
        except InputError as error:
            receipt.rejected.append(Rejection(index, str(error)))
            continue
        if not is_news:
            receipt.duplicates += 1
            continue
        if old and row.kind == Feedback.kind:
            row = await with_triage_of(batch, old, row)
        current[row.kind, row.id] = row
        batch.put(row, prepared.attempts)
        receipt.accepted += 1
    receipt.rejected.sort(key=lambda rejection: rejection.index)
    return receipt


async def merge(batch: Batch, requests: Sequence[Request]) -> list[Receipt]:
    """Puts the records that are news. The requests stay as they are, so that this can run again."""
    rows = []
    for request in requests:
        rows += [prepared.row for prepared in request.records.values()]
    await batch.lock_rows(rows)
    current: dict[Key, Any] = {}
    for kind, table in BY_KIND.items():
        stored = await batch.load(table, [row.id for row in rows if row.kind == kind])
        for id, row in stored.items():
            current[kind, id] = row
    return [await _put_news(batch, request, current) for request in requests]


def read(preparer: Preparer, items: Iterable[bytes | msgspec.Raw]) -> Request:
    """Each item is the JSON of one record. It needs no database."""
    request = Request({}, [])
    for index, item in enumerate(items):
        try:
            record, digest = parse_record(item)
        except InputError as error:
            request.rejected.append(Rejection(index, str(error)))
            continue
        prepared = preparer.rows(record)
        prepared.row.digest = digest
        request.records[index] = prepared
    return request


async def commit(preparer: Preparer, requests: Sequence[Request]) -> list[Receipt]:
    """Stores the requests in one transaction, and returns a receipt for each."""
    if not any(request.records for request in requests):
        return [Receipt(rejected=request.rejected) for request in requests]
    return await write(preparer.account_id, lambda batch: merge(batch, requests))


async def store(preparer: Preparer, items: Iterable[bytes | msgspec.Raw]) -> Receipt:
    """Returns once the good records are committed."""
    [receipt] = await commit(preparer, [read(preparer, items)])
    return receipt
