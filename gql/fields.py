"""Short ways to declare described fields, arguments and enums."""

from collections.abc import Callable
from enum import Enum
from typing import Any, cast

import strawberry
from strawberry import Parent

from ..db.queries.links import Link
from .context import Info
from .needs import Source
from .permissions import close_to_members


def field(
    description: str,
    *,
    admin: bool = False,
    reads: tuple[str, ...] = (),
    follows: Link | None = None,
    **options: Any,
) -> Any:
    """A field that shows the parent's attribute of the same name, unless it has a `resolver`.

    A resolver names the columns that it `reads`, and any link that it `follows`. `admin` is for a field
    that its columns' rules would leave open.
    """
    metadata = {Source: Source(reads, follows)} if reads or follows else {}
    declared = strawberry.field(description=description, metadata=metadata, **options)
    if admin:
        close_to_members(declared)
    return declared


def resolver[Function: Callable[..., Any]](
    description: str, type: Any = None, **options: Any
) -> Callable[[Function], Function]:
    """`type` is the field's GraphQL type, where the function returns a row or a future."""
    return cast("Callable[[Function], Function]", field(description, graphql_type=type, **options))


def link(description: str, type: Any, to: Link, by: str = "id", *, admin: bool = False) -> Any:
    """A field with the record or records that the parent's column `by` leads to."""

    def resolve(row: Parent[Any], info: Info) -> Any:
        return info.context.loaders.follow(to, getattr(row, by))

    return field(description, admin=admin, reads=(by,), follows=to, resolver=resolve, graphql_type=type)


def option(description: str, **options: Any) -> Any:
    """An input field that may be left out."""
    return strawberry.field(description=description, default=None, **options)


def argument(description: str) -> Any:
    return strawberry.argument(description=description)


def publish_enum[E: type[Enum]](enum: E, description: str, **values: str) -> E:
    """Publishes the values that are described, and no others."""
    definition = cast(Any, strawberry.enum(enum, description=description)).__strawberry_definition__
    definition.values = [value for value in definition.values if value.name in values]
    for value in definition.values:
        value.description = values[value.name]
    return enum
