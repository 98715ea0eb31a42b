"""What an operation needs from the database. It follows from what each of its fields declares."""

from collections import defaultdict
from typing import Any, NamedTuple

from graphql import GraphQLField
from graphql.execution.executor import Executor

from ..db.models.tables import Table, table_of
from ..db.queries.links import Link, Part
from .executor import Plan, definition_of
from .permissions import is_admin_only


class Source(NamedTuple):
    """Where a field's value comes from."""

    columns: tuple[str, ...] = ()  # of the row that it is a field of
    link: Link | None = None  # what it follows from there


def source_of(field: GraphQLField) -> Source | None:
    definition = definition_of(field)
    source: Source | None = definition.metadata.get(Source) if definition else None
    return source


def _table_behind(plan: Plan, outer_table: Table[Any] | None) -> Table[Any] | None:
    """A type such as `Usage`, whose model is abstract, shows the row of the type around it."""
    model = getattr(definition_of(plan.type).origin, "stored_as", None)
    if model is None:
        return None
    return outer_table if model._meta.abstract else table_of(model)


class Needs:
    """For a member it leaves out the admins' fields, so that no limit or timing depends on their text."""

    def __init__(self, executor: Executor[Any], plan: Plan, is_admin: bool) -> None:
        self.attributes: defaultdict[str, set[str]] = defaultdict(set)  # that each type's fields read
        self._is_admin = is_admin
        self._columns: defaultdict[Table[Any], frozenset[str]] = defaultdict(frozenset)
        self._lists_below: dict[Link, list[Link]] = {}  # those that every use of the link asks for
        self._parts: dict[Link, tuple[Part, ...]] = {}
        self._visit(executor, plan, None)

    def _visit(self, executor: Executor[Any], plan: Plan, outer_table: Table[Any] | None) -> list[Link]:
        """Returns the links that lead from the id of the plan's rows to lists."""
        table = _table_behind(plan, outer_table)
        if table and "id" in table.columns:
            self._columns[table] |= {"id"}
        lists = []
        for step in plan.steps:
            if step.name.startswith("__") or (is_admin_only(step.field) and not self._is_admin):
                continue
            source = source_of(step.field) or Source()
            self.attributes[plan.type.name].update(source.columns or [definition_of(step.field).python_name])
            if table:
                self._columns[table] |= set(source.columns)
            for inner in step.plans(executor):
                lists_below = self._visit(executor, inner, table)
                if source.link:
                    self._keep_shared_lists(source.link, lists_below)
            if source.link and source.columns == ("id",) and source.link not in lists:
                lists.append(source.link)
        return lists

    def _keep_shared_lists(self, link: Link, lists_below: list[Link]) -> None:
        """All uses of a link share one statement, so that fetches only the lists which each of them wants."""
        wanted_so_far = self._lists_below.get(link, lists_below)
        self._lists_below[link] = [below for below in wanted_so_far if below in lists_below]

    def columns(self, table: Table[Any]) -> frozenset[str]:
        return self._columns[table]

    def parts(self, link: Link) -> tuple[Part, ...]:
        """What one statement fetches for the link: its rows, and the lists below them at any depth."""
        if link not in self._parts:
            parts = [Part(link, self.columns(link.table))]
            for number, part in enumerate(parts):  # which grows meanwhile
                for below in self._lists_below.get(part.link, ()):
                    parts.append(Part(below, self.columns(below.table), number))
            self._parts[link] = tuple(parts)
        return self._parts[link]
