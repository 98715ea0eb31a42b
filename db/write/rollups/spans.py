"""Finds the finished days and hours that have rows but no rollups, and claims them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ...enums import Interval
from ...models.rollups import RollupSpan
from ...models.sums import Source
from ...models.tables import table_of
from ...postgres.connection import Connection
from ...queries.statistics.intervals import Span, interval_around
from ...times import EARLIEST
from ..batch import Batch, write
from .building import new_id

HOURS_KEPT = timedelta(hours=48)  # they stand in for a day until it is over and built, in any zone
_SETTLING = timedelta(minutes=5)  # a span waits this long for the rounds that ended in its last moments

_SPANS = table_of(RollupSpan)
_BUILT = """
    SELECT starts_at, ends_at FROM rollup_span
    WHERE account_id = $1 AND account_id > 0 AND source = $2 AND built AND ends_at > $3 AND ends_at <= $4
    ORDER BY ends_at"""
_CLAIM = f"""
    INSERT INTO rollup_span (account_id, source, starts_at, ends_at, id, built)
    VALUES ($1, $2, $3, $4, $5, false)
    ON CONFLICT (account_id, ends_at, source, starts_at) WHERE account_id > 0 DO UPDATE SET source = $2
    RETURNING {_SPANS.selection()}"""


class Calendar(NamedTuple):
    interval: Interval
    zone: tzinfo

    def span_at(self, moment: datetime) -> Span:
        return interval_around(moment, self.interval, self.zone)

    def finished(self) -> Span:
        """The time that should have rollups."""
        end, _ = self.span_at(datetime.now(UTC) - _SETTLING)
        if self.interval is Interval.HOUR:
            return end - HOURS_KEPT + timedelta(hours=2), end
        return EARLIEST, end


HOURS = Calendar(Interval.HOUR, ZoneInfo("UTC"))
UTC_DAYS = Calendar(Interval.DAY, ZoneInfo("UTC"))


async def _gaps(db: Connection, account_id: int, source: Source, calendar: Calendar) -> list[Span]:
    start, end = calendar.finished()
    built = await db.fetch(_BUILT, account_id, source.name, start, end)
    gaps = []
    for span_start, span_end in built:
        if calendar.span_at(span_start) == (span_start, span_end):
            gaps.append((start, span_start))
            start = span_end
    return [*gaps, (start, end)]


async def missing(
    account_id: int, source: Source, calendar: Calendar, limit: int, db: Connection
) -> list[Span]:
    """The newest first."""
    time = source.time
    last_rows = f"""
        SELECT gap_start, (
            SELECT {time} FROM {source.own_rows} AND {time} >= gap_start AND {time} < gap_end
            ORDER BY {time} DESC LIMIT 1
        )
        FROM unnest($2::timestamptz[], $3::timestamptz[]) AS gap(gap_start, gap_end)
        WHERE gap_start < gap_end"""
    gaps = await _gaps(db, account_id, source, calendar)
    found: list[Span] = []
    while gaps and len(found) < limit:
        records = await db.fetch(last_rows, account_id, *zip(*gaps, strict=True))
        gaps = []
        for gap_start, last in records:
            if last:
                span_start, span_end = calendar.span_at(last)
                found.append((span_start, span_end))
                gaps.append((gap_start, span_start))
    return sorted(found, reverse=True)[:limit]


async def claim(account_id: int, source: Source, spans: Sequence[Span]) -> list[RollupSpan]:
    """Stores the spans while no write of the account is under way, so that every later one sees them."""

    async def work(batch: Batch) -> list[RollupSpan]:
        records: list[Any] = []
        for span in spans:
            records += await batch.db.fetch(_CLAIM, account_id, source.name, *span, new_id())
        return _SPANS.rows(records)

    return await write(account_id, work, exclusive=True)
