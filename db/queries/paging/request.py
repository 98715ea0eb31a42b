"""What a client asks of a list, and the parts of SQL that follow from it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from ...enums import ActivityOrder
from ...errors import InputError
from ...models import Recorded
from ..filters import Where
from ..search import has_long_texts
from . import cursors
from .cursors import Cursor, Position
from .listing import Listing

WHOLE_LIST = "account_id > 0"  # what the lists' partial indexes ask for


class Window(NamedTuple):
    """The first rows between two cursors or, backwards, the last."""

    size: int
    after: str | None = None
    before: str | None = None
    backwards: bool = False


class Stretch(NamedTuple):
    """A part of a list, in the direction of reading. A bound that is None is open."""

    start: Position | None  # is left out
    end: Position | None  # is included
    candidates: str | None = None  # what to select from in the table's place


class PageRequest[Row: Recorded]:
    def __init__(
        self,
        listing: Listing[Row],
        window: Window,
        order: ActivityOrder,
        filter: Mapping[str, Any] | None = None,
        *,
        is_admin: bool = False,
    ) -> None:
        self.listing = listing
        self.window = window
        self.order = listing.order(order)
        self.filter = {name: value for name, value in (filter or {}).items() if value is not None}
        self.is_admin = is_admin
        self.name = f"{listing.table.name}:{order}"

        start, stop = self._cursor("after", window.after), self._cursor("before", window.before)
        if window.backwards:
            start, stop = stop, start
        self.start = start.position if start else None
        self._stop = stop.position if stop else None
        given = start or stop
        self.last_move = given.last_move if given else None
        self.is_descending = self.order.descending != window.backwards

    def _cursor(self, argument: str, text: str | None) -> Cursor | None:
        if not text:
            return None
        cursor = cursors.decode(self.name, self.order.type, text)
        if cursor is None:
            raise InputError(f"`{argument}` is not a cursor of this list in this order.")
        return cursor

    @property
    def is_by_time(self) -> bool:
        return self.order.type is datetime

    @property
    def long_text_search(self) -> str | None:
        """The text that is searched for, in a list whose texts PostgreSQL has no index or statistics of."""
        return self.filter.get("search") if has_long_texts(self.listing.table) else None

    def where(self, filter: Mapping[str, Any]) -> Where:
        return self.listing.matching(filter, is_admin=self.is_admin)

    def source(self, conditions: list[str], scope: str = WHOLE_LIST, candidates: str | None = None) -> str:
        rows = candidates or f'"{self.listing.table.name}"'
        return f"FROM {rows} WHERE {' AND '.join(['account_id = $1', scope, self.listing.only, *conditions])}"

    def within(self, where: Where, stretch: Stretch, scope: str = WHOLE_LIST, *more: str) -> str:
        """The FROM and WHERE clauses for the matching rows of the stretch."""
        conditions = [*where.conditions, *self.bounds(where, stretch), *more]
        return self.source(conditions, scope, stretch.candidates)

    def times(self, stretch: Stretch) -> tuple[datetime | None, datetime | None]:
        """The earliest and the latest time that a matching row of the stretch can have."""
        earliest = latest = None
        if self.is_by_time:
            earliest = stretch.start.value if stretch.start else None
            end = stretch.end or self._stop
            latest = end.value if end else None
            if self.is_descending:
                earliest, latest = latest, earliest
        if period := self.filter.get("period"):
            earliest, latest = earliest or period.start, latest or period.end
        return earliest, latest

    def bounds(self, where: Where, stretch: Stretch, columns: str | None = None) -> list[str]:
        """The conditions that keep rows within the stretch and the window. `columns` hold their position."""
        columns = columns or f"{self.order.sql}, id"
        later, earlier = ("<", ">") if self.is_descending else (">", "<")
        conditions = []
        for operator, bound in ((later, stretch.start), (f"{earlier}=", stretch.end), (earlier, self._stop)):
            if bound:
                value, id = map(where.bind, bound)
                conditions.append(f"({columns}) {operator} ({value}, {id})")
        return conditions

    def order_by(self, value: str | None = None, id: str = "id") -> str:
        """In the direction of reading."""
        direction = "DESC" if self.is_descending else "ASC"
        return f"ORDER BY {value or self.order.sql} {direction}, {id} {direction}"
