"""The SQL that sums rollups and rows alike, by interval and key."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ... import histogram, labels
from ...models.rollups import INDEXED_KEYS
from ...models.sums import DURATIONS, Source
from .cover import Cover, Piece
from .definitions import Group
from .selection import Selection

Keys = Sequence[str | None]


def total(source: Source, measure: str) -> str:
    if measure == DURATIONS:
        return f"string_agg({DURATIONS}, '')"
    if measure in source.costs:
        return f"sum({measure})"
    return f"sum({measure})::bigint"


def _stored(source: Source, measure: str) -> str:
    if measure == DURATIONS:
        return DURATIONS
    if measure in source.costs:
        return f"costs[{list(source.costs).index(measure) + 1}]"
    return f"counts[{list(source.counts).index(measure) + 1}]"


def _stored_dimensions(source: Source) -> str:
    """Gives a rollup's keys the names and types of the columns that they came from."""
    columns = []
    for position, dimension in enumerate(source.dimensions, 1):
        columns.append(f"keys[{position}]::{dimension.type} AS {dimension.name}")
    return ", ".join(columns)


class _Index(NamedTuple):
    key: str  # one of INDEXED_KEYS
    name: str  # of the dimension or label that it holds


def _best_index(piece: Piece, selection: Selection) -> _Index | None:
    for key, name in zip(INDEXED_KEYS, piece.rollup.indexed, strict=False):
        if name in selection.choices:
            return _Index(key, name)
    return None


def _by_index(pieces: Sequence[Piece], selection: Selection) -> dict[_Index | None, list[Piece]]:
    grouped = defaultdict(list)
    for piece in pieces:
        grouped[_best_index(piece, selection)].append(piece)
    return grouped


class Statement:
    """Collects one statement's parameters, which follow those of its filter."""

    def __init__(self, arguments: Sequence[Any] = (), interval_starts: Sequence[datetime] = ()) -> None:
        self.arguments = list(arguments)
        self.is_filtered = False  # whether its best plan depends on those parameters
        self._later_starts = self.bind(interval_starts[1:], "timestamptz[]") if interval_starts[1:] else None

    def bind(self, value: Any, type: str) -> str:
        self.arguments.append(value)
        return f"${len(self.arguments) + 1}::{type}"  # $1 is the account

    def parts(
        self, selection: Selection, cover: Cover, measures: Sequence[str], keys: Keys | None = None
    ) -> str:
        """A query for what there is to add up: an interval's number as `slot`, a `key`, and the measures."""
        key, join = self._key(selection.group)
        rest = f"{join} WHERE {selection.attempt_conditions} AND {self._is_among(key, keys)}"
        key = f'{key} COLLATE "C" AS key'
        if not cover.pieces or (cover.gaps and selection.is_filtered):
            self.is_filtered = True
        parts = []
        if cover.gaps or not cover.pieces:
            parts.append(self._of_rows(selection, cover, measures, key, rest))
        for index, pieces in _by_index(cover.pieces, selection).items():
            parts.append(self._of_rollups(selection, pieces, index, measures, key, rest))
        return " UNION ALL ".join(parts)

    def _slot(self, time: str) -> str:
        if self._later_starts:
            return f"width_bucket({time}, {self._later_starts}) AS slot"
        return "0 AS slot"

    def _key(self, group: Group | None) -> tuple[str, str]:
        """A row's key, and the join that it needs."""
        if group is None:
            return "NULL::text", ""
        if group.label:
            prefix = self.bind(labels.joined(group.label, ""), "text")
            value = f"substr(label, length({prefix}) + 1)"
            return f"(SELECT {value} FROM unnest(labels) AS label WHERE starts_with(label, {prefix}))", ""
        if group.is_list:
            return (
                "item",
                f"LEFT JOIN LATERAL (SELECT DISTINCT unnest({group.column})) AS items(item) ON true",
            )
        return f"{group.column}::text", ""

    def _is_among(self, key: str, keys: Keys | None) -> str:
        if keys is None:
            return "true"
        condition = f"{key} = ANY({self.bind(keys, 'text[]')})"
        if None in keys:
            return f"({condition} OR {key} IS NULL)"
        return condition

    def _of_rows(
        self, selection: Selection, cover: Cover, measures: Sequence[str], key: str, rest: str
    ) -> str:
        source = selection.source
        numbers = [name for name in measures if name != DURATIONS]
        columns = [self._slot(source.time), key]
        columns += [f"{source.measures[name]} AS {name}" for name in numbers]
        if DURATIONS in measures:
            columns.append(f"{source.bin} AS bin")
        rows = f"SELECT {', '.join(columns)} FROM ({source.rows(selection.list_conditions)}) AS fact {rest}"
        rows = self._in_gaps(rows, source.time, cover)
        if DURATIONS not in measures:
            return rows
        sums = {name: total(source, name) for name in numbers} | {DURATIONS: histogram.ENTRY_SQL}
        selected = ", ".join(f"{sums[name]} AS {name}" for name in measures)
        return f"SELECT slot, key, {selected} FROM ({rows}) AS timed GROUP BY slot, key, bin"

    def _in_gaps(self, rows: str, time: str, cover: Cover) -> str:
        if len(cover.gaps) == 1:  # the planner then knows the period, and can choose an index by it
            [(start, end)] = cover.gaps
            return (
                f"{rows} AND {time} >= {self.bind(start, 'timestamptz')}"
                f" AND {time} < {self.bind(end, 'timestamptz')}"
            )
        starts = self.bind([start for start, _ in cover.gaps], "timestamptz[]")
        ends = self.bind([end for _, end in cover.gaps], "timestamptz[]")
        return f"""
            SELECT found.* FROM unnest({starts}, {ends}) AS gap(gap_start, gap_end),
                LATERAL ({rows} AND {time} >= gap_start AND {time} < gap_end OFFSET 0) AS found"""

    def _of_rollups(
        self,
        selection: Selection,
        pieces: Sequence[Piece],
        index: _Index | None,
        measures: Sequence[str],
        key: str,
        rest: str,
    ) -> str:
        source = selection.source
        table = selection.statistic.listing.table.name  # by which the list's conditions may call it
        ids = self.bind([piece.rollup.id for piece in pieces], "bigint[]")
        starts = self.bind([piece.start for piece in pieces], "timestamptz[]")
        ends = self.bind([piece.end for piece in pieces], "timestamptz[]")
        stored = ", ".join(f"{_stored(source, name)} AS {name}" for name in measures)
        if index:  # such a rollup has no steps, so its piece is all of it
            wanted = f"{index.key} = ANY({self.bind(selection.choices[index.name], 'text[]')})"
        else:
            wanted = "account_id > 0 AND starts_at >= piece_start AND starts_at < piece_end"
        return f"""
            SELECT found.* FROM unnest({ids}, {starts}, {ends}) AS piece(id, piece_start, piece_end),
            LATERAL (
                SELECT {self._slot("starts_at")}, {key}, {stored} FROM (
                    SELECT *, {_stored_dimensions(source)} FROM rollup_row
                    WHERE account_id = $1 AND rollup_id = piece.id AND {wanted}
                ) AS "{table}" {rest} AND {selection.list_conditions} OFFSET 0
            ) AS found"""
