"""Builds the rollups of one span from its rows, inside PostgreSQL."""

import asyncio
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from ... import histogram
from ...models.rollups import INDEXED_KEYS, Rollup, RollupSpan
from ...models.sums import ANY_LABEL, DURATIONS, Source
from ...models.tables import table_of
from ...postgres.connection import Connection
from ...times import EARLIEST
from .layouts import Layout, candidates, to_index, worthwhile

# A label past these limits stays out of a span's rollups, and is read from its rows.
MAX_LABELS = 6
MAX_LABEL_VALUES = 200
_MAX_LABEL_NAMES = 200  # with more, the span's rollups keep no label

_ROLLUPS = table_of(Rollup)
_HOUR = timedelta(hours=1)
_DAY = timedelta(days=1)
_SECONDS = 600  # for one statement, in place of a read's limit
_SETTINGS = f"SET LOCAL statement_timeout = '{_SECONDS}s'; SET LOCAL work_mem = '64MB'"
_IS_OPEN = """
    SELECT pg_try_advisory_xact_lock(id) FROM rollup_span WHERE account_id = $1 AND id = $2 AND NOT built"""
_FINISH = "UPDATE rollup_span SET built = true WHERE account_id = $1 AND id = $2 AND NOT built RETURNING true"


class _OvertakenError(Exception):
    """A write changed the span's rows while they were being summed."""


class _Planned(NamedTuple):
    id: int
    layout: Layout
    size: int
    indexed: list[str]  # columns


def new_id() -> int:
    return secrets.randbits(63)


def _step(minutes: int) -> str:
    if minutes:
        return f"date_bin('{minutes} minutes', quarter, $2::timestamptz)"
    return "$2::timestamptz"


def _array(items: Sequence[str], type: str) -> str:
    return f"ARRAY[{', '.join(items)}]::{type}[]"


class _Builder:
    def __init__(self, db: Connection, source: Source, span: RollupSpan) -> None:
        self._db = db
        self._source = source
        self._span = span
        self._rows = f"({source.rows()}) AS fact WHERE {source.time} >= $2 AND {source.time} < $3"
        self._kept_labels: dict[str, str] = {}  # each one's column here, and its name
        self._other_labels: list[str] = []

    async def build(self) -> None:
        if self._source.labelled:
            await self._choose_labels()
        rows, sizes = await self._measure()
        value_counts = self._value_counts(sizes)
        is_hour = self._span.ends_at - self._span.starts_at == _HOUR
        chosen = await asyncio.to_thread(worthwhile, sizes, rows, is_hour=is_hour)
        planned = []
        for layout, size in chosen.items():
            planned.append(_Planned(new_id(), layout, size, to_index(layout, size, value_counts)))
        if planned:
            await self._insert_rows(planned)
            await _ROLLUPS.insert(self._db, [self._rollup(each) for each in planned])

    def _value_counts(self, sizes: dict[Layout, int]) -> dict[str, int]:
        """Of the columns that hold one text."""
        texts = [dimension.name for dimension in self._source.dimensions if dimension.type == "text"]
        return {column: sizes.get(Layout(frozenset([column])), 0) for column in (*texts, *self._kept_labels)}

    def _rollup(self, planned: _Planned) -> Rollup:
        return _ROLLUPS.row(
            account_id=self._span.account_id,
            id=planned.id,
            span_id=self._span.id,
            minutes=planned.layout.minutes,
            omitted=self._omitted(planned.layout),
            size=planned.size,
            indexed=[self._name_of(column) for column in planned.indexed],
        )

    async def _run(self, sql: str) -> list[Any]:
        """$1 is the account, $2 and $3 bound the span, and the name of each kept label follows."""
        span = self._span
        arguments = [span.account_id, span.starts_at, span.ends_at, *self._kept_labels.values()]
        return await self._db.fetch(sql, *arguments, timeout=_SECONDS)

    async def _choose_labels(self) -> None:
        """Those with few values, and of them the ones that most rows have."""
        records = await self._run(
            f"""
            SELECT split_part(label, '=', 1) COLLATE "C", count(*) FROM (
                SELECT unnest(labels) AS label, sum(rows) AS rows
                FROM (SELECT labels, count(*) AS rows FROM {self._rows} GROUP BY 1) AS label_set GROUP BY 1
            ) AS used
            GROUP BY 1 ORDER BY sum(rows) DESC, 2, 1 LIMIT {_MAX_LABEL_NAMES + 1}""",
        )
        if len(records) > _MAX_LABEL_NAMES:
            self._other_labels.append(ANY_LABEL)
            return
        for name, values in records:
            if values <= MAX_LABEL_VALUES and len(self._kept_labels) < MAX_LABELS:
                self._kept_labels[f"label_{len(self._kept_labels)}"] = name
            else:
                self._other_labels.append(ANY_LABEL + name)

    def _omitted(self, layout: Layout) -> list[str]:
        omitted = self._other_labels.copy()
        if not layout.timed:
            omitted.append(DURATIONS)
        omitted += [self._name_of(column) for column in self._columns() if column not in layout.columns]
        return omitted

    def _name_of(self, column: str) -> str:
        """As a statistic asks for it."""
        if column in self._kept_labels:
            return ANY_LABEL + self._kept_labels[column]
        return column

    def _columns(self) -> list[str]:
        return [*(dimension.name for dimension in self._source.dimensions), *self._kept_labels]

    def _keys_of_row(self) -> str:
        keys = [f"date_bin('15 minutes', {self._source.time}, $2::timestamptz) AS quarter"]
        for dimension in self._source.dimensions:
            keys.append(f'({dimension.sql or dimension.name})::text COLLATE "C" AS {dimension.name}')
        for number, column in enumerate(self._kept_labels, 4):
            prefix = f"${number}::text || '='"
            label = f"SELECT label FROM unnest(labels) AS label WHERE starts_with(label, {prefix})"
            keys.append(f'({label}) COLLATE "C" AS {column}')
        return ", ".join(keys)

    def _candidates(self) -> list[Layout]:
        span = self._span
        details = [dimension.name for dimension in self._source.details]
        facets = [column for column in self._columns() if column not in details]
        is_utc_day = span.ends_at - span.starts_at == _DAY and not (span.starts_at - EARLIEST) % _DAY
        layouts = candidates(details, facets, stepped=is_utc_day)
        if not self._source.bin:  # then none lacks anything
            layouts = [layout._replace(timed=True) for layout in layouts]
        return list(dict.fromkeys(layouts))

    async def _measure(self) -> tuple[int, dict[Layout, int]]:
        """The span's rows, and those that each candidate would have."""
        layouts = self._candidates()
        counts = []
        for layout in layouts:
            columns = ", ".join([_step(layout.minutes), *sorted(layout.columns)])
            table = "facts" if layout.minutes else "combinations"
            counts.append(f"(SELECT count(*) FROM (SELECT DISTINCT {columns} FROM {table}) AS rollup)")
        [[rows, *sizes]] = await self._run(
            f"""
            WITH facts AS MATERIALIZED (SELECT {self._keys_of_row()} FROM {self._rows}),
                combinations AS MATERIALIZED (SELECT DISTINCT {", ".join(self._columns())} FROM facts)
            SELECT (SELECT count(*) FROM facts), {", ".join(counts)}""",
        )
        return rows, {layout: size for layout, size in zip(layouts, sizes, strict=True) if size}

    def _rows_of(self, planned: _Planned) -> str:
        """Its sums come from the fewest rows that have them, and its histograms from every row's bin."""
        source, layout = self._source, planned.layout
        columns = sorted(layout.columns)
        keys = ", ".join([f"{_step(layout.minutes)} AS starts_at", *columns])
        groups = ", ".join(["starts_at", *columns])
        table = "facts" if layout.minutes else "combinations"
        measures = ", ".join(f"plus_{name}" for name in source.measures)
        parts = f"SELECT {keys}, {measures}, NULL::bytea AS durations FROM {table}"
        if source.bin and layout.timed:
            nothing = ", ".join("NULL" for _ in source.measures)
            entries = f"SELECT {keys}, {nothing}, {histogram.ENTRY_SQL} FROM facts GROUP BY {groups}, bin"
            parts += f" UNION ALL {entries}"

        values = [each.name if each.name in columns else "NULL" for each in source.dimensions]
        labels = [column for column in columns if column in self._kept_labels]
        indexed = planned.indexed + ["NULL::text"] * (len(INDEXED_KEYS) - len(planned.indexed))
        return f"""
            SELECT $1::int, {planned.id:d}::bigint, starts_at, {_array(values, "text")},
                array_remove({_array(labels, "text")}, NULL),
                {_array([f"sum(plus_{name})" for name in source.counts], "bigint")},
                {_array([f"sum(plus_{name})" for name in source.costs], "numeric")},
                string_agg(durations, ''), {", ".join(indexed)}
            FROM ({parts}) AS parts GROUP BY {groups}"""

    async def _insert_rows(self, planned: Sequence[_Planned]) -> None:
        source = self._source
        columns = ", ".join(self._columns())
        measures = ", ".join(f"{sql} AS plus_{name}" for name, sql in source.measures.items())
        sums = [f"sum(plus_{name})::bigint AS plus_{name}" for name in source.counts]
        sums += [f"sum(plus_{name}) AS plus_{name}" for name in source.costs]
        rows = " UNION ALL ".join(map(self._rows_of, planned))
        await self._run(
            f"""
            INSERT INTO rollup_row (
                account_id, rollup_id, starts_at, keys, labels, counts, costs, durations,
                {", ".join(INDEXED_KEYS)}
            )
            WITH facts AS MATERIALIZED (
                SELECT {source.bin or "NULL"} AS bin, {self._keys_of_row()}, {measures} FROM {self._rows}
            ), combinations AS MATERIALIZED (
                SELECT {columns}, {", ".join(sums)} FROM facts GROUP BY {columns}
            )
            SELECT * FROM ({rows}) AS rollup_rows""",
        )


async def build(source: Source, span: RollupSpan, db: Connection) -> bool:
    """False if a write took the span away, or another process has it.

    A writer deletes the span before it commits. So if the span is still there at the end, its rows were the
    same throughout; and a writer who comes later finds the rollups, and deletes them.
    """
    try:
        async with db.transaction():
            await db.execute(_SETTINGS)
            if not await db.fetchval(_IS_OPEN, span.account_id, span.id):
                return False
            await _Builder(db, source, span).build()
            if not await db.fetchval(_FINISH, span.account_id, span.id):
                raise _OvertakenError
    except _OvertakenError:
        return False
    return True
