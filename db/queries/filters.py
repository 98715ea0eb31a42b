"""The one way from a list's filter to a WHERE clause."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from enum import Enum
from typing import Any, Protocol

from pypika_tortoise.dialects import PostgreSQLQuery
from pypika_tortoise.terms import Parameterizer
from tortoise.contrib.postgres.fields import ArrayField
from tortoise.expressions import Q, ResolveContext

from .. import labels
from ..errors import InputError
from ..models.sums import ANY_LABEL
from ..models.tables import Table
from ..redaction.credentials import scrub_id

MAX_VALUES = 200
MAX_CHARACTERS = 1000


class Period(Protocol):
    """From `start` up to, but without, `end`."""

    @property
    def start(self) -> datetime | None: ...
    @property
    def end(self) -> datetime | None: ...


class LabelChoice(Protocol):
    name: str
    values: list[str]


def check_period(period: Period) -> None:
    if period.start and period.end and period.end < period.start:
        raise InputError("The period's `to` is before its `from`.")


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        if len(value) > MAX_VALUES:
            raise InputError(f"A list in a filter can have {MAX_VALUES} values at most.")
        return [_plain(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        if len(value) > MAX_CHARACTERS:
            raise InputError(f"A text in a filter can have {MAX_CHARACTERS:,} characters at most.")
        return value.replace("\0", "\ufffd")  # as it would have been stored
    return value


def _as_stored(value: Any) -> Any:
    """An id that is a credential is stored as a digest, and can still be filtered by."""
    if isinstance(value, list):
        return [_as_stored(item) for item in value]
    return scrub_id(value) if isinstance(value, str) else value


class Where:
    """Conditions on one table, and the values of their parameters after $1, the account."""

    def __init__(self, table: Table[Any]) -> None:
        self.table = table
        self.conditions: list[str] = []
        self.choices: dict[str, list[Any]] = {}  # columns and labels that must have one of these values
        self._parameters = Parameterizer()
        self._parameters.values.append(None)

    @property
    def args(self) -> list[Any]:
        return self._parameters.values[1:]

    def bind(self, value: Any) -> str:
        self._parameters.values.append(value)
        return f"${len(self._parameters.values)}"

    def add(self, condition: str) -> None:
        self.conditions.append(condition)

    def filter(self, **lookups: Any) -> None:
        """Adds lookups as Tortoise's `filter()` takes them."""
        model = self.table.model
        criterion = Q(**lookups).resolve(ResolveContext(model, model._meta.basetable, {}, {})).where_criterion
        self.add(criterion.get_sql(PostgreSQLQuery.SQL_CONTEXT.copy(parameterizer=self._parameters)))
        for lookup, value in lookups.items():
            column, _, comparison = lookup.partition("__")
            if comparison == "in":
                self.choices[column] = value
            elif not comparison:
                self.choices[column] = [value]


# A Tortoise lookup such as "status__in", or a function that adds the condition for a value.
Filter = str | Callable[[Where, Any], None]


def _column_named(table: Table[Any], name: str) -> str:
    """`statuses` filters the column `status`."""
    for column in (name, name.removesuffix("s"), name.removesuffix("es")):
        if column in table.columns:
            return column
    raise LookupError(f"The filter `{name}` is named after no column of {table.name}, and has no definition.")


def filtered_column(table: Table[Any], filters: Mapping[str, Filter], name: str) -> str | None:
    """None for a filter that a function defines."""
    rule = filters.get(name)
    if rule is None:
        return _column_named(table, name)
    return rule.partition("__")[0] if isinstance(rule, str) else None


def _plain_lookup(table: Table[Any], name: str, value: Any) -> str:
    column = _column_named(table, name)
    if not isinstance(value, list):
        return column
    is_array = isinstance(table.model._meta.fields_map[column], ArrayField)
    return f"{column}__overlap" if is_array else f"{column}__in"


def apply_filters(where: Where, filters: Mapping[str, Filter], values: Mapping[str, Any]) -> None:
    """A name that `filters` does not define compares the column of that name, or of its singular."""
    for name, value in values.items():
        if value is None:
            continue
        rule = filters.get(name) or _plain_lookup(where.table, name, value)
        if isinstance(rule, str):
            where.filter(**{rule: _as_stored(_plain(value))})
        else:
            rule(where, _plain(value))


def with_labels(where: Where, wanted: Sequence[LabelChoice]) -> None:
    """Each of the labels has one of its values."""
    if len(wanted) > labels.MAX_LABELS:
        raise InputError(f"A filter can name {labels.MAX_LABELS} labels at most.")
    for label in wanted:
        if not labels.is_name(label.name):
            raise InputError(
                f"A label's name has 1 to {labels.MAX_NAME} letters, digits, dots, hyphens or underscores."
            )
        texts = [labels.joined(label.name, value) for value in _plain(label.values)]
        where.add(f"labels && {where.bind(texts)}::text[]")
        where.choices[ANY_LABEL + label.name] = texts
    if wanted:
        where.add("labels <> '{}'")  # what the partial indexes ask for


def within(column: str) -> Filter:
    def add(where: Where, period: Period) -> None:
        check_period(period)
        if period.start:
            where.filter(**{f"{column}__gte": period.start})
        if period.end:
            where.filter(**{f"{column}__lt": period.end})

    return add


def at_least(expression: str) -> Callable[[Where, Any], None]:
    """For an expression that an order's index holds, in which -1 stands for null."""
    return lambda where, least: where.add(f"{expression} >= {where.bind(max(least, 0))}")
