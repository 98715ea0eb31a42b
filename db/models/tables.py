"""Light rows for the models, and the fixed SQL that fetches, inserts and deletes them by key.

A row is a struct with its model's fields and none of its methods: about twenty times cheaper to make
than a model instance. To the type checker it is the model.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, Protocol, cast

import msgspec
from tortoise import Model
from tortoise.contrib.postgres.fields import ArrayField
from tortoise.fields import Field, TextField

from .. import models
from ..postgres.connection import Connection
from .fields import declaration_of
from .rules import Erasure, Parent, Readers, Rule, Search
from .shared_texts import read_as


class Fetcher(Protocol):
    async def fetch(self, query: str, /, *args: Any) -> list[Any]: ...


def _default(field: Field[Any]) -> Any:
    return msgspec.field(default_factory=list) if isinstance(field, ArrayField) else field.default


def _rules(model: type[Model]) -> dict[str, Rule]:
    rules = {}
    for column, field in model._meta.fields_map.items():
        declaration = declaration_of(field)
        if declaration and declaration.rule:
            rules[column] = declaration.rule
    return rules


def _parents(model: type[Model]) -> list[Parent]:
    parents = []
    for column, field in model._meta.fields_map.items():
        declaration = declaration_of(field)
        if declaration and declaration.parent_kind:
            parents.append(Parent(declaration.parent_kind, column, declaration.indexed_column or column))
    return parents


class Table[Row: models.Owned]:
    """Get one with `table_of`."""

    def __init__(self, model: type[Row]) -> None:
        fields = model._meta.fields_map
        self.model = model
        self.name: str = model._meta.db_table
        self.columns = tuple(fields)
        self.texts = frozenset(name for name, field in fields.items() if isinstance(field, TextField))
        self.rules = _rules(model)  # of the columns that hold a sender's text
        self.parents = _parents(model)
        self.searched = [name for name, rule in self.rules.items() if rule.search is Search.COVERED]
        self.values = attrgetter(*self.columns)
        self.row = cast(
            "type[Row]",
            msgspec.defstruct(
                model.__name__,
                [(name, Any, _default(field)) for name, field in fields.items()],
                namespace={
                    "table": self,
                    **{name: getattr(model, name) for name in ("kind", "dated_by") if hasattr(model, name)},
                },
                gc=False,
            ),
        )

    def readers(self, column: str) -> Readers:
        """A column that holds no sender's text, such as a time or a count, is open to members."""
        rule = self.rules.get(column)
        return rule.readers if rule else Readers.MEMBERS

    def columns_erased(self, *ways: Erasure) -> list[str]:
        return [name for name, rule in self.rules.items() if rule.erasure in ways]

    def selection(self, wanted: frozenset[str] | None = None) -> str:
        """The select list for a row, with null in place of the columns that are not wanted."""
        return _selection(self.name, self.columns, wanted)

    async def lookup(self, db: Fetcher, account_id: int, keys: Collection[str], by: str = "id") -> list[Row]:
        """The whole rows whose column `by` is one of the keys."""
        if not keys:
            return []
        sql = probe_sql(self.name, self.selection(), by)
        return self.rows(await db.fetch(sql, account_id, list(keys)))

    def rows(self, records: Iterable[Sequence[Any]]) -> list[Row]:
        row = self.row
        return [row(*record) for record in records]

    async def insert(self, db: Connection, rows: Collection[Row]) -> None:
        if rows:
            await db.copy_records_to_table(self.name, records=map(self.values, rows), columns=self.columns)

    async def delete(self, db: Connection, account_id: int, keys: Collection[str], by: str = "id") -> None:
        if keys:
            sql = f'DELETE FROM "{self.name}" WHERE account_id = $1 AND "{by}" = $2'
            await db.executemany(sql, [(account_id, key) for key in keys])


_tables: dict[type, Table[Any]] = {}


def table_of[Row: models.Owned](model: type[Row]) -> Table[Row]:
    if model not in _tables:
        _tables[model] = Table(model)
    return _tables[model]


@lru_cache(maxsize=1024)
def _selection(table: str, columns: tuple[str, ...], wanted: frozenset[str] | None) -> str:
    return ", ".join(
        f'{read_as(table, name)} AS "{name}"' if wanted is None or name in wanted else f'NULL AS "{name}"'
        for name in columns
    )


@lru_cache(maxsize=1024)
def probe_sql(table: str, selection: str, by: str) -> str:
    """One index probe for each key in $2.

    With `= ANY($2)`, PostgreSQL scans the whole account whenever its statistics take that for small.
    """
    return (
        f"SELECT hit.* FROM unnest($2::text[]) AS wanted(key), LATERAL "
        f'(SELECT {selection} FROM "{table}" WHERE account_id = $1 AND "{by}" = wanted.key OFFSET 0) AS hit'
    )


def changed[Row: models.Owned](row: Row, **values: Any) -> Row:
    """A copy of the row with other values."""
    return cast(Row, msgspec.structs.replace(cast(Any, row), **values))


ROUNDS = table_of(models.Round)
CALLS = table_of(models.Call)
ATTEMPTS = table_of(models.Attempt)
TOOL_RUNS = table_of(models.ToolRun)
FEEDBACKS = table_of(models.Feedback)
TRIAGE_CHANGES = table_of(models.TriageChange)
JOBS = table_of(models.Job)
JOB_STEPS = table_of(models.JobStep)
JOB_APPROVALS = table_of(models.JobApproval)
JOB_EVENTS = table_of(models.JobEvent)
VIOLATIONS = table_of(models.Violation)

# A parent stands before its parts.
_RECORDED: list[Table[Any]] = [
    ROUNDS,
    JOBS,
    CALLS,
    TOOL_RUNS,
    FEEDBACKS,
    JOB_STEPS,
    JOB_APPROVALS,
    JOB_EVENTS,
    VIOLATIONS,
]
BY_KIND: dict[str, Table[Any]] = {table.model.kind: table for table in _RECORDED}


def children_of(kind: str, tables: Iterable[Table[Any]]) -> list[tuple[Table[Any], Parent]]:
    """Those of the tables whose rows can be parts of such a record, each with its link."""
    return [(table, parent) for table in tables for parent in table.parents if parent.kind == kind]
