"""Deletes rollups. They go in the transaction that changes their rows, so none is ever out of date."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from ...models import sums
from ...models.sums import Source
from ...postgres.connection import Connection
from ...times import EARLIEST
from ..changes import ChangeSet

_QUARTER = timedelta(minutes=15)  # changed times are rounded to these, so that they are few

# New records lie after every span, so for them this is one look at an index.
_DELETE_TOUCHED = """
    DELETE FROM rollup_span
    WHERE account_id = $1 AND account_id > 0 AND ends_at > $2 AND EXISTS (
        SELECT FROM unnest($3::text[], $4::timestamptz[], $5::timestamptz[]) AS touched(name, low, high)
        WHERE name = source AND low < ends_at AND high > starts_at
    )
    RETURNING id"""
_DELETE_HOURS = """
    DELETE FROM rollup_span
    WHERE account_id = $1 AND account_id > 0 AND ends_at < $2 AND ends_at - starts_at = interval '1 hour'
    RETURNING id"""
_DELETE_ROLLUPS = "DELETE FROM rollup WHERE account_id = $1 AND span_id = $2 RETURNING id"
_DELETE_ROWS = "DELETE FROM rollup_row WHERE account_id = $1 AND account_id > 0 AND rollup_id = $2"


def _changed_times(changes: ChangeSet, source: Source) -> Iterator[datetime]:
    if source is not sums.ATTEMPTS:
        for pair in changes.by_kind[source.table.model.kind].pairs():
            yield from map(attrgetter(source.time), filter(None, pair))
        return
    calls = changes.calls
    for id, (before, after) in changes.attempts.items():
        if before != after or calls.stored[id] != calls.wanted[id]:  # attempts go by their call's columns
            yield from map(attrgetter(source.time), (*before, *after))


async def _delete_sums(db: Connection, account_id: int, spans: Iterable[Any]) -> None:
    for [span_id] in spans:
        rollups = await db.fetch(_DELETE_ROLLUPS, account_id, span_id)
        await db.executemany(_DELETE_ROWS, [(account_id, id) for [id] in rollups])


async def update(changes: ChangeSet) -> None:
    sources = []
    starts = []
    for source in sums.SOURCES:
        for quarter in {(time - EARLIEST) // _QUARTER for time in _changed_times(changes, source)}:
            sources.append(source.name)
            starts.append(EARLIEST + quarter * _QUARTER)
    if starts:
        ends = [start + _QUARTER for start in starts]
        db, account_id = changes.db, changes.account_id
        spans = await db.fetch(_DELETE_TOUCHED, account_id, min(starts), sources, starts, ends)
        await _delete_sums(db, account_id, spans)


async def delete_hours(db: Connection, account_id: int, before: datetime) -> None:
    async with db.transaction():
        await _delete_sums(db, account_id, await db.fetch(_DELETE_HOURS, account_id, before))
