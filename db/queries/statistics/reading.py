"""The one routine behind every statistic: exact sums by interval and key."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from ...enums import Interval
from ...histogram import median_and_95th
from ...models.sums import DURATIONS
from ..filters import Period
from ..reader import MAX_ROWS, Reader
from .cover import Cover, read_covered
from .definitions import Group, Statistic
from .periods import intervals_of, within
from .ranking import top_keys
from .selection import Selection
from .statement import Keys, Statement, total

Sums = Any  # `start`, `key`, and the wanted measures and percentiles

_PERCENTILES = ("duration_p50_ms", "duration_p95_ms")
_ROWS_A_TURN = 200  # then other requests get the event loop
# Sending a long answer holds the event loop. An account's answers take turns, so those moments lie apart.
_one_at_a_time: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Question:
    statistic: Statistic
    period: Period
    interval: Interval | None = None
    zone: tzinfo = UTC
    group: Group | None = None
    filter: Mapping[str, Any] = field(default_factory=dict)
    keys: Keys | None = None  # the group's keys to count; if left out, the `top` ones or all
    top: int | None = None
    wanted: Collection[str] | None = None  # the attributes of `Sums`; if left out, all but the percentiles
    is_admin: bool = False


def _measures(question: Question) -> tuple[str, ...]:
    """What must be summed. The histogram comes last."""
    source = question.statistic.source
    if question.wanted is None:
        return tuple(source.measures)
    measures = [name for name in source.measures if name in question.wanted]
    if any(name in question.wanted for name in _PERCENTILES):
        measures.append(DURATIONS)
    return tuple(measures) or (source.row_count,)


@lru_cache(maxsize=256)
def _row_type(measures: tuple[str, ...]) -> type:
    sums = [(name, Any, 0) for name in measures if name != DURATIONS]
    percentiles = [(name, Any, None) for name in _PERCENTILES]
    return msgspec.defstruct("Sums", ["start", "key", *sums, *percentiles], gc=False)


async def _sum(
    reader: Reader,
    selection: Selection,
    edges: Sequence[datetime],
    measures: Sequence[str],
    keys: Keys | None,
) -> list[Any]:
    """Records of an interval's number, a key and the measures."""
    totals = ", ".join(total(selection.source, name) for name in measures)

    async def read(covers: Sequence[Cover]) -> list[Any]:
        statement = Statement(selection.arguments, edges[:-1])
        parts = statement.parts(selection, covers[0], measures, keys)
        sql = f"SELECT slot, key, {totals} FROM ({parts}) AS parts GROUP BY slot, key LIMIT {MAX_ROWS + 1}"
        return await reader.fetch(sql, *statement.arguments, filtered=statement.is_filtered)

    return await read_covered(reader, [selection], edges, read, timed=DURATIONS in measures)


async def _rows(
    measures: tuple[str, ...], starts: Sequence[datetime], keys: Keys, records: Sequence[Any]
) -> list[Sums]:
    row_type = _row_type(measures)
    percentiles = DURATIONS in measures
    rows: list[Sums] = [None] * (len(starts) * len(keys))
    places = {key: place for place, key in enumerate(keys)}
    for first in range(0, len(records), _ROWS_A_TURN):
        for slot, key, *sums in records[first : first + _ROWS_A_TURN]:
            if percentiles:
                sums += median_and_95th(sums.pop())
            rows[slot * len(keys) + places[key]] = row_type(starts[slot], key, *sums)
        await asyncio.sleep(0)
    for number, row in enumerate(rows):
        if row is None:
            slot, place = divmod(number, len(keys))
            rows[number] = row_type(starts[slot], keys[place])
    return rows


async def read_stats(reader: Reader, question: Question) -> list[Sums]:
    """A row for each interval and key, oldest first, with zeros where nothing happened."""
    statistic = question.statistic
    source = statistic.source
    starts, edges = await intervals_of(reader, source, question.period, question.interval, question.zone)
    filter = dict(question.filter)
    if source.table is statistic.listing.table:  # then both periods are about the same time
        edges = within(edges, filter.pop("period", None))
    selection = Selection(statistic, filter, question.group, is_admin=question.is_admin)

    keys = question.keys
    if question.group and question.top:
        keys = await top_keys(reader, selection, edges, question.top)
    measures = _measures(question)
    records = await _sum(reader, selection, edges, measures, keys)

    if question.group is None:
        keys = [None]
    elif keys is None:
        keys = sorted({record["key"] for record in records}, key=lambda key: (key is None, key))
    reader.count(len(starts) * len(keys))
    async with _one_at_a_time.setdefault(reader.account_id, asyncio.Lock()):
        return await _rows(measures, starts, keys, records)
