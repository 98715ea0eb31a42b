"""Reads pages and counts."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...enums import ActivityOrder
from ...models import Recorded
from ..filters import Where
from ..reader import Reader
from . import cursors, moves
from .cursors import Cursor, Position
from .request import WHOLE_LIST, PageRequest, Stretch, Window
from .scan import Scan

PAGE_SECONDS = 2.0  # after which a page ends with the rows that it has


class _Found(NamedTuple):
    """In the direction of reading."""

    rows: list[Any]
    values: list[Any]  # each row's value in the list's order
    last_move: int | None


_NOTHING = _Found([], [], None)


class Parent(NamedTuple):
    column: str
    id: str


class Page[Row: Recorded]:
    """`stopped_at` is how far the list was read, if the time was up before the page was full."""

    def __init__(
        self,
        request: PageRequest[Row],
        found: _Found = _NOTHING,
        *,
        parent: Parent | None = None,
        stopped_at: Position | None = None,
    ) -> None:
        window = request.window
        self.request = request
        self.parent = parent
        self.stopped_at = stopped_at
        self.nodes: list[Row] = found.rows[: window.size]
        self._values = found.values[: window.size]
        self._last_move = found.last_move

        goes_on = len(found.rows) > window.size or stopped_at is not None
        if window.backwards:
            self.nodes.reverse()
            self._values.reverse()
            self.has_previous_page, self.has_next_page = goes_on, bool(window.before)
        else:
            self.has_previous_page, self.has_next_page = bool(window.after), goes_on

    def _encode(self, position: Position) -> str:
        return cursors.encode(self.request.name, Cursor(position, self._last_move))

    def cursor(self, index: int) -> str:
        return self._encode(Position(self._values[index], self.nodes[index].id))

    @property
    def start_cursor(self) -> str | None:
        if self.stopped_at and self.request.window.backwards:
            return self._encode(self.stopped_at)
        return self.cursor(0) if self.nodes else None

    @property
    def end_cursor(self) -> str | None:
        if self.stopped_at and not self.request.window.backwards:
            return self._encode(self.stopped_at)
        return self.cursor(-1) if self.nodes else None


class _Query[Row: Recorded]:
    """The statements for one page, or for the same page of many parents."""

    def __init__(self, reader: Reader, request: PageRequest[Row], parent: str | None = None) -> None:
        self._reader = reader
        self._request = request
        self._table = request.listing.table
        self._scope = f"{parent} = wanted.key" if parent else WHOLE_LIST
        self._columns = reader.columns(self._table) | {"id", parent or "id"}
        self._last_move = request.last_move if moves.can_move(request) else None

    async def fix_order(self) -> None:
        """Makes all further statements see rounds in one order, however they move."""
        if self._last_move is None and moves.can_move(self._request):
            [[self._last_move]] = await self._reader.fetch(f"SELECT {moves.LAST_MOVE}")

    def select(self, where: Where, stretch: Stretch) -> str:
        """A row's columns, its value in the order and, on a first page of rounds, the last move.

        It asks for one row more than the page holds, which tells whether another page follows.
        """
        request = self._request
        selection = self._table.selection(self._columns)
        limit = f"LIMIT {request.window.size + 1:d}"
        order_by = request.order_by("order_value")
        columns = f"{selection}, {request.order.sql} AS order_value"
        if self._last_move is None:
            if moves.can_move(request):
                columns += f", {moves.LAST_MOVE} AS last_move"
            return f"SELECT {columns} {request.within(where, stretch, self._scope)} {order_by} {limit}"

        unmoved = request.within(where, stretch, self._scope, moves.has_not_moved(where, self._last_move))
        moved = moves.moved_rounds(request, where, stretch, self._last_move, self._scope)
        return f"""
            SELECT * FROM (
                (SELECT {columns} {unmoved} {order_by} {limit})
                UNION ALL (SELECT {selection}, old_start {moved} {limit})
            ) AS merged {order_by} {limit}"""

    async def run(self, sql: str, where: Where, seconds: float | None = None) -> _Found:
        texts = self._table.texts & self._columns
        filtered = bool(where.conditions)
        records = await self._reader.metered(sql, texts, *where.args, filtered=filtered, seconds=seconds)
        width = len(self._table.columns)
        last_move = self._last_move
        if records and last_move is None and moves.can_move(self._request):
            last_move = records[0][width + 1]
        rows = self._table.rows([record[:width] for record in records])
        return _Found(rows, [record[width] for record in records], last_move)

    async def read(self, where: Where, stretch: Stretch, seconds: float | None = None) -> _Found:
        return await self.run(self.select(where, stretch), where, seconds)


async def read_page[Row: Recorded](reader: Reader, request: PageRequest[Row]) -> Page[Row]:
    query = _Query(reader, request)
    if not request.filter:
        return Page(request, await query.read(request.where({}), Stretch(request.start, None)))

    scan = Scan(reader, request)
    deadline = time.monotonic() + PAGE_SECONDS
    rows: list[Row] = []
    values: list[Any] = []

    async def read(where: Where, stretch: Stretch, seconds: float | None) -> _Found:
        if stretch.end:
            await query.fix_order()
        return await query.read(where, stretch, seconds)

    while True:
        found = await scan.step(read)
        rows += found.rows
        values += found.values
        so_far = _Found(rows, values, found.last_move)
        if scan.is_done or len(rows) > request.window.size:
            return Page(request, so_far)
        if time.monotonic() > deadline:
            return Page(request, so_far, stopped_at=scan.reached)
        if rows:
            scan.expect(share_left=(request.window.size + 1) / len(rows) - 1)


async def count_rows[Row: Recorded](reader: Reader, request: PageRequest[Row]) -> int:
    """The rows on all pages."""
    whole = PageRequest(
        request.listing, Window(0), ActivityOrder.NEWEST, request.filter, is_admin=request.is_admin
    )

    async def count(where: Where, stretch: Stretch, seconds: float | None) -> int:
        sql = f"SELECT count(*) {whole.within(where, stretch)}"
        [[found]] = await reader.fetch(sql, *where.args, filtered=True, seconds=seconds)
        return int(found)

    if not whole.long_text_search:
        return await count(whole.where(whole.filter), Stretch(None, None), None)
    scan, total = Scan(reader, whole), 0
    while not scan.is_done:
        total += await scan.step(count)
    return total


def _for_each_parent(where: Where, parent_ids: Sequence[str], sql: str) -> str:
    return (
        f"SELECT hit.* FROM unnest({where.bind(parent_ids)}::text[]) AS wanted(key), LATERAL ({sql}) AS hit"
    )


async def read_nested_pages[Row: Recorded](
    reader: Reader, request: PageRequest[Row], parent: str, parent_ids: Sequence[str]
) -> list[Page[Row]]:
    """A page for each parent, of the rows whose column `parent` has its id."""
    query, where = _Query(reader, request, parent), request.where({})
    select = query.select(where, Stretch(request.start, None))
    found = await query.run(_for_each_parent(where, parent_ids, select), where)
    parts = {id: _Found([], [], found.last_move) for id in parent_ids}
    for row, value in zip(found.rows, found.values, strict=True):
        part = parts[getattr(row, parent)]
        part.rows.append(row)
        part.values.append(value)
    return [Page(request, parts[id], parent=Parent(parent, id)) for id in parent_ids]


async def count_nested_rows[Row: Recorded](
    reader: Reader, request: PageRequest[Row], parent: str, parent_ids: Sequence[str]
) -> list[int]:
    where = request.where({})
    count = f"SELECT wanted.key, count(*) {request.source([], f'{parent} = wanted.key')}"
    counts = dict(await reader.fetch(_for_each_parent(where, parent_ids, count), *where.args))
    return [counts[id] for id in parent_ids]
