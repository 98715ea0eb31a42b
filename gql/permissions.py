"""Who may read a field or use a filter. The rule is an attribute of the field."""

from typing import Any

from graphql import GraphQLField
from strawberry import Info
from strawberry.permission import BasePermission, PermissionExtension
from strawberry.types.arguments import StrawberryArgument
from strawberry.types.base import StrawberryOptional, get_object_definition
from strawberry.types.field import StrawberryField
from strawberry.utils.str_converters import to_camel_case

from .executor import definition_of


class IsAdmin(BasePermission):
    message = "Only an admin can use this field."

    def has_permission(self, source: Any, info: Info, **arguments: Any) -> bool:
        return bool(info.context.is_admin)


class MayFilter(BasePermission):
    """For a field whose filter has options that are the admins'."""

    def __init__(self, argument: str, option: str) -> None:
        self._argument = argument
        self._option = option
        self.message = f"Only an admin can filter by `{to_camel_case(option)}`."

    def has_permission(self, source: Any, info: Info, **arguments: Any) -> bool:
        if info.context.is_admin:
            return True
        filter = arguments.get(self._argument)
        return getattr(filter, self._option, None) is None


def _permissions(field: StrawberryField) -> list[BasePermission]:
    found = []
    for extension in field.extensions:
        if isinstance(extension, PermissionExtension):
            found += extension.permissions
    return found


def _has(field: StrawberryField, kind: type[BasePermission]) -> bool:
    return any(isinstance(permission, kind) for permission in _permissions(field))


def close_to_members(field: StrawberryField, note: str = "a member gets null and a FORBIDDEN error") -> None:
    if not _has(field, IsAdmin):
        field.extensions.append(PermissionExtension([IsAdmin()], use_directives=False))
        field.description = f"{field.description} Admins only: {note}."


def _options_of(argument: StrawberryArgument) -> list[StrawberryField]:
    """The fields of its type, if that is an input object."""
    type = argument.type
    if isinstance(type, StrawberryOptional):
        type = type.of_type
    definition = get_object_definition(type)
    return definition.fields if definition else []


def guard_filters(field: StrawberryField) -> None:
    """Strawberry checks no permission on an input's options, so the field that takes the input does."""
    if _has(field, MayFilter):
        return
    for argument in field.arguments:
        for option in _options_of(argument):
            if _has(option, IsAdmin):
                permission = MayFilter(argument.python_name, option.python_name)
                field.extensions.append(PermissionExtension([permission], use_directives=False))


def is_admin_only(field: GraphQLField) -> bool:
    definition = definition_of(field)
    return definition is not None and _has(definition, IsAdmin)


def require_admin(info: Info[Any, Any]) -> None:
    """For a field that only some values of its arguments close to a member."""
    permission = IsAdmin()
    if not permission.has_permission(None, info):
        permission.on_unauthorized()
