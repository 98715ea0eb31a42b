"""Types and filters over a model's rows. Who may use each field follows from its columns' rules."""

from collections.abc import Callable, Iterator
from types import MappingProxyType
from typing import Any

import strawberry
from strawberry import Parent
from strawberry.types.field import StrawberryField
from tortoise import Model

from ..db.models.fields import declaration_of
from ..db.models.rules import Readers
from ..db.queries.filters import filtered_column
from ..db.queries.paging import Listing
from .context import Info
from .fields import field
from .needs import Source
from .permissions import close_to_members

IS_SEARCH = "is_search"  # marks an option that covers several columns, and follows their rules by itself


def _own_fields(cls: type) -> Iterator[tuple[str, StrawberryField]]:
    for name, value in list(vars(cls).items()):
        if isinstance(value, StrawberryField):
            yield name, value


def _readers(model: type[Model], column: str, field_name: str) -> Readers:
    if column not in model._meta.fields_map:
        raise TypeError(f"{field_name} reads {model.__name__}.{column}, which is no column.")
    declaration = declaration_of(model._meta.fields_map[column])
    readers = declaration.rule.readers if declaration and declaration.rule else Readers.MEMBERS
    if readers is Readers.NOBODY:
        raise TypeError(f"{field_name} reads {model.__name__}.{column}, which nobody may read.")
    return readers


def is_held(row: Any, info: Info) -> bool:
    """Whether members have yet to wait for the row's texts."""
    return row.held_until is not None and row.held_until > info.context.now


def _held_field(plain: StrawberryField, column: str) -> StrawberryField:
    def resolve(row: Parent[Any], info: Info) -> Any:
        if not info.context.is_admin and is_held(row, info):
            return None
        return getattr(row, column)

    description = f"{plain.description} A member gets null until `textHeldUntil`."
    held: StrawberryField = field(
        description, reads=(column, "held_until"), resolver=resolve, graphql_type=str | None
    )
    held.graphql_name = plain.graphql_name
    held.extensions += plain.extensions
    return held


def _apply_rules(cls: type, name: str, declared: StrawberryField, model: type[Model]) -> None:
    is_plain = declared.base_resolver is None
    own_column = (name,) if is_plain else ()
    source = declared.metadata.get(Source) or Source(own_column)
    declared.metadata = MappingProxyType({**declared.metadata, Source: source})
    for column in source.columns:
        readers = _readers(model, column, f"{cls.__name__}.{name}")
        if readers is Readers.MEMBERS_ONCE_PLACED and is_plain:
            setattr(cls, name, _held_field(declared, column))
        elif readers is not Readers.MEMBERS:
            close_to_members(declared)


def stored_type[Class: type](model: type[Model], description: str) -> Callable[[Class], Class]:
    """A GraphQL type whose objects are the model's rows.

    A field with no resolver shows the column of its name. A resolver gets only the columns that it `reads`.
    """

    def publish(cls: Class) -> Class:
        for name, declared in _own_fields(cls):
            _apply_rules(cls, name, declared, model)
        cls.stored_as = model  # type: ignore[attr-defined]
        return strawberry.type(cls, description=description)

    return publish


def filter_type[Class: type](listing: Listing[Any], description: str) -> Callable[[Class], Class]:
    """A list's filter. An option that the listing does not define filters the column of its name."""

    def publish(cls: Class) -> Class:
        model = listing.table.model
        for name, option in _own_fields(cls):
            if option.metadata.get(IS_SEARCH):
                continue
            column = filtered_column(listing.table, listing.all_filters, name)
            if column and _readers(model, column, f"{cls.__name__}.{name}") is not Readers.MEMBERS:
                close_to_members(option, "a member gets a FORBIDDEN error")
        return strawberry.input(cls, description=description)

    return publish
