"""An operation's fields with their fragments and directives worked out, ready to run on many objects."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple

from graphql import (
    GraphQLField,
    GraphQLInterfaceType,
    GraphQLObjectType,
    GraphQLUnionType,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
    is_list_type,
)
from graphql.execution.collect_fields import FieldDetailsList, collect_subfields
from graphql.execution.executor import Executor
from graphql.pyutils import Path
from strawberry.permission import BasePermission, PermissionExtension
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.field import StrawberryField

# Rough sizes in a response's JSON, in bytes.
KEY_SIZE = 8  # what a key adds to its own letters
ERROR_SIZE = 1000


def definition_of(item: GraphQLField | GraphQLObjectType) -> Any:
    """Strawberry's definition of a field or type. Those of introspection have none."""
    return item.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)


class Direct(NamedTuple):
    """A field that needs none of what Strawberry wraps around each call of a resolver."""

    function: Callable[..., Any]  # takes the parent and, if `wants_info`, Strawberry's info
    wants_info: bool
    permissions: Sequence[BasePermission]
    field: StrawberryField


def _direct(field: StrawberryField | None) -> Direct | None:
    if field is None or field.arguments:
        return None
    permissions = []
    for extension in field.extensions:
        if (
            type(extension) is not PermissionExtension
            or extension.fail_silently
            or not extension.supports_sync
        ):
            return None
        permissions += extension.permissions
    if (resolver := field.base_resolver) is None:
        return Direct(attrgetter(field.python_name), False, permissions, field)
    parent = resolver.parent_parameter or resolver.self_parameter
    expected = [parameter.name for parameter in (parent, resolver.info_parameter) if parameter]
    if not parent or list(resolver.signature.parameters) != expected:
        return None
    return Direct(resolver.wrapped_func, len(expected) == 2, permissions, field)  # type: ignore[arg-type]


@cache
def _direct_field(type: GraphQLObjectType, name: str) -> Direct | None:
    field = type.fields.get(name)
    return _direct(definition_of(field)) if field else None


class Step:
    """One key of a response object."""

    def __init__(self, plan: Plan, key: str, details: FieldDetailsList, field: GraphQLField) -> None:
        self.key = key
        self.details = details
        self.nodes = [detail.node for detail in details]
        self.name = self.nodes[0].name.value
        self.field = field
        self.parent_type = plan.type
        self.path: Path = Path(plan.path, key, plan.type.name)  # without list positions
        self.named_type = get_named_type(field.type)
        self.is_leaf = is_leaf_type(self.named_type)
        self.is_list = is_list_type(get_nullable_type(field.type))
        self.leaf_type: Any = self.named_type if self.is_leaf and not self.is_list else None
        self.direct = _direct_field(plan.type, self.name)
        self._plans: dict[GraphQLObjectType, Plan] = {}

    def plan(self, executor: Executor[Any], type: GraphQLObjectType) -> Plan:
        """The selection below this field, for objects of that type."""
        if type not in self._plans:
            fields = collect_subfields(
                executor.schema,
                executor.fragments,
                executor.variable_values,
                executor.operation,
                type,
                self.details,
            )
            self._plans[type] = Plan(executor, type, fields.grouped_field_set, self.path)
        return self._plans[type]

    def plans(self, executor: Executor[Any]) -> list[Plan]:
        """The selection below this field, for each type that its objects may have."""
        named = self.named_type
        if isinstance(named, GraphQLObjectType):
            return [self.plan(executor, named)]
        if isinstance(named, GraphQLInterfaceType | GraphQLUnionType):
            return [self.plan(executor, type) for type in executor.schema.get_possible_types(named)]
        return []


class Plan:
    def __init__(
        self,
        executor: Executor[Any],
        type: GraphQLObjectType,
        fields: Mapping[str, FieldDetailsList],
        path: Path | None = None,
    ) -> None:
        self.type = type
        self.path = path
        self.steps = [
            Step(self, key, details, field)
            for key, details in fields.items()
            if (field := executor.schema.get_field(type, details[0].node.name.value))
        ]
        self.keys = [step.key for step in self.steps]
        self.size = 2 + sum(len(key) + KEY_SIZE for key in self.keys)  # of one object, without its texts
