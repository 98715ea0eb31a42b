"""Chooses the rollups that cover a period. What none of them covers is read from the rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from ...models.sums import DURATIONS
from ...times import EARLIEST
from ..reader import Reader
from .intervals import Span
from .selection import Selection

_TRIES = 2
_COUNT_SPANS = "SELECT count(*) FROM rollup_span WHERE account_id = $1 AND id = ANY($2::bigint[])"
# For each span and step, the smallest rollup that has the columns.
_FITTING = """
    SELECT span.id, fitting.id, span.starts_at, span.ends_at, fitting.minutes, fitting.indexed
    FROM rollup_span AS span, LATERAL (
        SELECT DISTINCT ON (minutes) id, minutes, indexed FROM rollup
        WHERE account_id = $1 AND span_id = span.id AND NOT omitted && $5::text[] ORDER BY minutes, size
    ) AS fitting
    WHERE account_id = $1 AND account_id > 0 AND source = $2 AND ends_at > $3 AND starts_at < $4
    ORDER BY span.starts_at, span.ends_at DESC, fitting.minutes DESC"""


class Rollup(NamedTuple):
    span_id: int
    id: int
    start: datetime
    end: datetime
    minutes: int  # the length of its steps; 0 if it sums its span as a whole
    indexed: list[str]


class Piece(NamedTuple):
    rollup: Rollup
    start: datetime
    end: datetime


class Cover:
    """No piece has a sum that reaches across one of the edges."""

    def __init__(self, edges: Sequence[datetime], rollups: Sequence[Rollup] = ()) -> None:
        """The rollups come by their start: the longer one first, and then the one with longer steps."""
        self._whole = [rollup for rollup in rollups if not rollup.minutes]
        self._stepped = [rollup for rollup in rollups if rollup.minutes]  # whole UTC days, so none overlap
        self.pieces: list[Piece] = []
        self.gaps: list[Span] = []
        for start, end in pairwise(edges):
            self._add_interval(start, end)

    def _add_interval(self, start: datetime, end: datetime) -> None:
        first = bisect_left(self._whole, start, key=lambda rollup: rollup.start)
        last = bisect_left(self._whole, end, key=lambda rollup: rollup.start)
        for rollup in self._whole[first:last]:
            if start <= rollup.start and rollup.end <= end:
                self._add_between(start, rollup.start)
                self._add_piece(rollup, rollup.start, rollup.end)
                start = rollup.end
        self._add_between(start, end)

    def _add_between(self, start: datetime, end: datetime) -> None:
        first = bisect_right(self._stepped, start, key=lambda rollup: rollup.end)
        last = bisect_left(self._stepped, end, key=lambda rollup: rollup.start)
        self._add_steps(start, end, self._stepped[first:last])

    def _add_steps(self, start: datetime, end: datetime, rollups: Sequence[Rollup]) -> None:
        """Takes the whole steps of each rollup, and offers what lies before them to the finer ones."""
        for number, rollup in enumerate(rollups):
            step = timedelta(minutes=rollup.minutes)
            low = max(start + (EARLIEST - start) % step, rollup.start)
            high = min(end - (end - EARLIEST) % step, rollup.end)
            if low < high:
                if start < low:
                    self._add_steps(start, low, rollups[number + 1 : number + 2])
                self._add_piece(rollup, low, high)
                start = high
        self._add_gap(start, end)

    def _add_piece(self, rollup: Rollup, start: datetime, end: datetime) -> None:
        if self.pieces and self.pieces[-1].rollup is rollup and self.pieces[-1].end == start:
            start = self.pieces.pop().start
        self.pieces.append(Piece(rollup, start, end))

    def _add_gap(self, start: datetime, end: datetime) -> None:
        if start >= end:
            return
        if self.gaps and self.gaps[-1][1] == start:
            start, _ = self.gaps.pop()
        self.gaps.append((start, end))


async def _find_cover(reader: Reader, selection: Selection, edges: Sequence[datetime], timed: bool) -> Cover:
    columns = selection.rollup_columns()
    if columns is None:
        return Cover([edges[0], edges[-1]])
    if timed:
        columns.add(DURATIONS)
    source = selection.source.name
    records = await reader.fetch(_FITTING, source, edges[0], edges[-1], list(columns))
    return Cover(edges, [Rollup(*record) for record in records])


async def _still_stand(reader: Reader, covers: Sequence[Cover]) -> bool:
    """Whether no write has taken one of their spans away. A span's id is never used again."""
    ids = {piece.rollup.span_id for cover in covers for piece in cover.pieces}
    if not ids:
        return True
    [[count]] = await reader.fetch(_COUNT_SPANS, list(ids))
    return bool(count == len(ids))


async def read_covered[Result](
    reader: Reader,
    selections: Sequence[Selection],
    edges: Sequence[datetime],
    read: Callable[[Sequence[Cover]], Awaitable[Result]],
    *,
    timed: bool = False,
) -> Result:
    """What `read` makes of a cover for each selection. It reads again if a write takes a rollup away."""
    for _ in range(_TRIES):
        covers = [await _find_cover(reader, selection, edges, timed) for selection in selections]
        result = await read(covers)
        if await _still_stand(reader, covers):
            return result
    return await read([Cover(edges) for _ in selections])
