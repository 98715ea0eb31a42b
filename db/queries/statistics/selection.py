"""What a statistic's filter and group ask of the rows, and of a rollup that stands in for them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...models.sums import ANY_LABEL
from ..filters import Filter, Where, apply_filters
from .definitions import Group, Statistic

_SEARCHES = ("search", "call_search")


def _one_of(column: str) -> Filter:
    def add(where: Where, values: list[str]) -> None:
        where.add(f"{column} = ANY({where.bind(values)}::text[])")
        where.choices[column] = values

    return add


def _all_of(conditions: Sequence[str]) -> str:
    return " AND ".join(conditions) or "true"


def _is_set(name: str, value: Any) -> bool:
    return bool(value) if name in _SEARCHES else value is not None


class Selection:
    def __init__(
        self, statistic: Statistic, filter: Mapping[str, Any], group: Group | None, *, is_admin: bool
    ) -> None:
        self.statistic = statistic
        self.source = statistic.source
        self.group = group
        self._filter = {name: value for name, value in filter.items() if _is_set(name, value)}

        on_list = self._filter.copy()
        on_attempts = {name: on_list.pop(name, None) for name in statistic.attempt_filters}
        where = statistic.listing.matching(on_list, is_admin=is_admin)
        if "search" in on_list:  # or an internal stage's cost would tell what its text holds
            where.add(statistic.listing.only)
        self.list_conditions = _all_of(where.conditions)

        where.conditions.clear()
        rules = {name: _one_of(column) for name, column in statistic.attempt_filters.items()}
        apply_filters(where, rules, on_attempts)
        self.attempt_conditions = _all_of(where.conditions)
        self.arguments = where.args  # of both
        self.choices = where.choices
        self.is_filtered = bool(self._filter)

    def rollup_columns(self) -> set[str] | None:
        """What a rollup must have kept to answer. None if only the rows can."""
        known = {**self.statistic.filters, **self.statistic.attempt_filters}
        if self._filter.keys() - known.keys():
            return None
        if self.group and self.group.is_id:
            return None
        columns = {known[name] for name in self._filter}
        labels = [label.name for label in self._filter.get("labels", ())]
        if self.group:
            columns.add(self.group.column)
            if self.group.label:
                labels.append(self.group.label)
        if labels:
            columns.add(ANY_LABEL)
            columns.update(ANY_LABEL + name for name in labels)
        return columns
