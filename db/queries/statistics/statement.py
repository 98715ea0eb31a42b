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
from .intervals import Span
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

    def slot(self, time: str) -> str:
        """The number of the interval that holds the time."""
        if self._later_starts:
            return f"width_bucket({time}, {self._later_starts}) AS slot"
        return "0 AS slot"

    def parts(
        self, selection: Selection, cover: Cover, measures: Sequence[str], keys: Keys | None = None
    ) -> str:
        """A query for what there is to add up: an interval's number as `slot`, a `key`, and the measures."""
        if not cover.pieces or (cover.gaps and selection.is_filtered):
            self.is_filtered = True
        parts = _Parts(self, selection, measures, keys)
        queries = []
        if cover.gaps or not cover.pieces:
            queries.append(parts.of_rows(cover.gaps))
        for index, pieces in _by_index(cover.pieces, selection).items():
            queries.append(parts.of_rollups(pieces, index))
        return " UNION ALL ".join(queries)


class _Parts:
    """Writes the queries of one selection. They have the same columns, whether they read rows or rollups."""

    def __init__(
        self, statement: Statement, selection: Selection, measures: Sequence[str], keys: Keys | None
    ) -> None:
        self._bind = statement.bind
        self._slot = statement.slot
        self._selection = selection
        self._source = selection.source
        self._measures = measures
        key, join = self._key_and_join(selection.group)
        self._key = f'{key} COLLATE "C" AS key'
        self._join_and_where = f"{join} WHERE {selection.attempt_conditions} AND {self._is_among(key, keys)}"

    def _key_and_join(self, group: Group | None) -> tuple[str, str]:
        if group is None:
            return "NULL::text", ""
        if group.label:
            prefix = self._bind(labels.joined(group.label, ""), "text")
            value = f"substr(label, length({prefix}) + 1)"
            return f"(SELECT {value} FROM unnest(labels) AS label WHERE starts_with(label, {prefix}))", ""
        if group.is_list:
            items = f"SELECT DISTINCT unnest({group.column})"
            return "item", f"LEFT JOIN LATERAL ({items}) AS items(item) ON true"
        return f"{group.column}::text", ""

    def _is_among(self, key: str, keys: Keys | None) -> str:
        if keys is None:
            return "true"
        condition = f"{key} = ANY({self._bind(keys, 'text[]')})"
        if None in keys:
            return f"({condition} OR {key} IS NULL)"
        return condition

    def of_rows(self, gaps: Sequence[Span]) -> str:
        source, measures = self._source, self._measures
        numbers = [name for name in measures if name != DURATIONS]
        columns = [self._slot(source.time), self._key]
        columns += [f"{source.measures[name]} AS {name}" for name in numbers]
        if DURATIONS in measures:
            columns.append(f"{source.bin} AS bin")
        facts = source.rows(self._selection.list_conditions)
        rows = self._in_gaps(
            f"SELECT {', '.join(columns)} FROM ({facts}) AS fact {self._join_and_where}", gaps
        )
        if DURATIONS not in measures:
            return rows
        sums = {name: total(source, name) for name in numbers} | {DURATIONS: histogram.ENTRY_SQL}
        selected = ", ".join(f"{sums[name]} AS {name}" for name in measures)
        return f"SELECT slot, key, {selected} FROM ({rows}) AS timed GROUP BY slot, key, bin"

    def _in_gaps(self, rows: str, gaps: Sequence[Span]) -> str:
        time = self._source.time
        if len(gaps) == 1:  # the planner then knows the period, and can choose an index by it
            start, end = (self._bind(bound, "timestamptz") for bound in gaps[0])
            return f"{rows} AND {time} >= {start} AND {time} < {end}"
        starts = self._bind([start for start, _ in gaps], "timestamptz[]")
        ends = self._bind([end for _, end in gaps], "timestamptz[]")
        return f"""
            SELECT found.* FROM unnest({starts}, {ends}) AS gap(gap_start, gap_end),
                LATERAL ({rows} AND {time} >= gap_start AND {time} < gap_end OFFSET 0) AS found"""

    def of_rollups(self, pieces: Sequence[Piece], index: _Index | None) -> str:
        selection = self._selection
        table = selection.statistic.listing.table.name  # by which the list's conditions may call it
        ids = self._bind([piece.rollup.id for piece in pieces], "bigint[]")
        starts = self._bind([piece.start for piece in pieces], "timestamptz[]")
        ends = self._bind([piece.end for piece in pieces], "timestamptz[]")
        stored = ", ".join(f"{_stored(self._source, name)} AS {name}" for name in self._measures)
        if index:  # such a rollup has no steps, so its piece is all of it
            wanted = f"{index.key} = ANY({self._bind(selection.choices[index.name], 'text[]')})"
        else:
            wanted = "account_id > 0 AND starts_at >= piece_start AND starts_at < piece_end"
        return f"""
            SELECT found.* FROM unnest({ids}, {starts}, {ends}) AS piece(id, piece_start, piece_end),
            LATERAL (
                SELECT {self._slot("starts_at")}, {self._key}, {stored} FROM (
                    SELECT *, {_stored_dimensions(self._source)} FROM rollup_row
                    WHERE account_id = $1 AND rollup_id = piece.id AND {wanted}
                ) AS "{table}" {self._join_and_where} AND {selection.list_conditions} OFFSET 0
            ) AS found"""
