"""What sets one list apart from the others: its table, its filters and its orders."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...enums import ActivityOrder
from ...models import Recorded
from ...models.tables import Table
from ..filters import Filter, Where, apply_filters, at_least, within
from ..search import search, search_rated_call


class Order(NamedTuple):
    """Rows are sorted by one value, and then by their id."""

    sql: str  # as its index has it
    type: type[datetime | int | Decimal]
    descending: bool


@dataclass(frozen=True, eq=False)
class Listing[Row: Recorded]:
    table: Table[Row]
    time: str  # the column behind periods, NEWEST and OLDEST
    filters: Mapping[str, Filter] = field(default_factory=dict)
    minimums: Mapping[str, str] = field(default_factory=dict)  # filters on the column of an order
    only: str = "true"  # which of the table's rows belong to the list

    @cached_property
    def all_filters(self) -> Mapping[str, Filter]:
        minimums = {name: at_least(self.number(column)) for name, column in self.minimums.items()}
        return {"period": within(self.time), **self.filters, **minimums}

    def matching(self, filter: Mapping[str, Any], *, is_admin: bool) -> Where:
        """The conditions of a whole filter. A member's search passes over the texts that they cannot read."""
        where = Where(self.table)
        searches = {
            "search": partial(search, is_admin=is_admin),
            "call_search": partial(search_rated_call, is_admin=is_admin),
        }
        apply_filters(where, {**self.all_filters, **searches}, filter)
        return where

    def number(self, column: str) -> str:
        """The column as its index has it: null sorts below every number."""
        if self.table.model._meta.fields_map[column].null:
            return f"coalesce({column}, -1)"
        return column

    def order(self, order: ActivityOrder) -> Order:
        if order is ActivityOrder.SLOWEST:
            return Order(self.number("duration_ms"), int, descending=True)
        if order is ActivityOrder.COSTLIEST:
            return Order(self.number("cost_usd"), Decimal, descending=True)
        return Order(self.time, datetime, descending=order is ActivityOrder.NEWEST)
