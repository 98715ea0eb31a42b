"""The one connection type, and its arguments."""

from collections.abc import Awaitable
from datetime import datetime
from functools import partial
from typing import Annotated, Any, NamedTuple

import strawberry
from graphql import get_named_type
from strawberry import Parent

from ..db.enums import ActivityOrder
from ..db.errors import InputError
from ..db.queries.paging import (
    Listing,
    Page,
    PageRequest,
    Window,
    count_nested_rows,
    count_rows,
    read_nested_pages,
    read_page,
)
from ..db.queries.reader import Reader
from ..db.queries.statistics.counting import count_from_rollups
from .context import Info
from .fields import argument, field, resolver
from .limits import MAX_PAGE, PAGE, page_size
from .scalars import Long

First = Annotated[int | None, argument(f"The page's size, {MAX_PAGE} at most.")]
After = Annotated[str | None, argument("The `endCursor` of the page before, from the same list and order.")]
Last = Annotated[
    int | None, argument(f"In place of `first`: the size of a page from the list's end, {MAX_PAGE} at most.")
]
Before = Annotated[str | None, argument("The `startCursor` of the page after, from the same list and order.")]
OrderBy = Annotated[ActivityOrder | None, argument("The order of the rows.")]
FILTER = argument("Its fields combine with AND, the values of a list with OR. An empty list matches nothing.")


class _Edge(NamedTuple):
    cursor: str
    node: Any


async def _count(reader: Reader, request: PageRequest[Any]) -> int:
    count = await count_from_rollups(reader, request.listing, request.filter)
    if count is None:
        return await count_rows(reader, request)
    return count


@strawberry.type(description="Where a page lies in its list.")
class PageInfo:
    has_next_page: bool = field("Whether the list goes on. With `last`, whether `before` was given.")
    has_previous_page: bool = field(
        "With `last`, whether the list goes on towards its start. Otherwise, whether `after` was given."
    )
    start_cursor: str | None = field(
        "Pass it as `before` to get the page before. Null on an empty page, unless that stopped early."
    )
    end_cursor: str | None = field(
        "Pass it as `after` to get the next page. Null on an empty page, unless that stopped early."
    )

    @resolver(
        "Whether a search or filter with few matches used up the time for one page. The page then has fewer"
        " rows than were asked for, or none, and its cursor goes on from where it stopped."
    )
    @staticmethod
    def stopped_early(page: Parent[Page[Any]]) -> bool:
        return page.stopped_at is not None

    @resolver("How far a page got that stopped early. Null if it did not, or if the order is not by time.")
    @staticmethod
    def searched_until(page: Parent[Page[Any]]) -> datetime | None:
        if page.stopped_at is None or not page.request.is_by_time:
            return None
        until: datetime = page.stopped_at.value
        return until


@strawberry.type(description="A row with its cursor.")
class Edge[T]:
    cursor: str = field("Pass it as `after` to get the rows that follow this one.")
    node: T = field("The row.")


@strawberry.type(
    description="One page of a list. Rows that arrive meanwhile make no page skip or repeat a row."
)
class Connection[T]:
    nodes: list[T] = field("The page's rows.")

    @resolver("The page's rows, each with its cursor.", list[Edge[T]])
    @staticmethod
    def edges(page: Parent[Page[Any]]) -> Any:
        return [_Edge(page.cursor(index), row) for index, row in enumerate(page.nodes)]

    @resolver("How to get the next page.", PageInfo)
    @staticmethod
    def page_info(page: Parent[Page[Any]]) -> Any:
        return page

    @resolver("The exact number of rows on all pages. It is counted only when asked for.", Long)
    @staticmethod
    def total_count(page: Parent[Page[Any]], info: Info) -> Any:
        reader, request = info.context.reader, page.request
        if page.parent is None:
            return _count(reader, request)
        column = page.parent.column
        load = partial(count_nested_rows, reader, request, column)
        return info.context.loaders.batched(("count", request.listing, column), load).load(page.parent.id)


def window(first: int | None, after: str | None, last: int | None, before: str | None) -> Window:
    """The part of a list that a field's arguments ask for."""
    if last is None:
        return Window(page_size(first), after, before)
    if page_size(first) != PAGE:  # which is what a `first` that is left out arrives as
        raise InputError("Give `first` or `last`, not both.")
    return Window(last, after, before, backwards=True)


async def list_page(
    info: Info, listing: Listing[Any], filter: object | None, window: Window, order: ActivityOrder
) -> Page[Any]:
    """A page of a whole list. The filter's fields are named as the listing's filters are."""
    values = vars(filter) if filter else {}
    request = PageRequest(listing, window, order, values, is_admin=info.context.is_admin)
    connection = get_named_type(info._raw_info.return_type).name
    if info.context.attributes_of(connection).isdisjoint({"nodes", "edges", "page_info"}):
        return Page(request)
    return await read_page(info.context.reader, request)


def nested_page(
    info: Info, listing: Listing[Any], column: str, parent_id: str, window: Window, order: ActivityOrder
) -> Awaitable[Page[Any]]:
    """A page of the rows whose column has the parent's id. All parents share one statement."""
    load = partial(read_nested_pages, info.context.reader, PageRequest(listing, window, order), column)
    return info.context.loaders.batched(("page", listing, column, window, order), load).load(parent_id)
