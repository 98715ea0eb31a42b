"""Derives from the schema what an export holds."""

from typing import Any, NamedTuple

from graphql import (
    GraphQLField,
    GraphQLList,
    GraphQLObjectType,
    GraphQLSchema,
    get_named_type,
    get_nullable_type,
)

from ..permissions import is_admin_only
from ..schema import graphql_schema

Column = tuple[str, ...]  # a path of field names

assert graphql_schema.query_type
LISTS: dict[str, GraphQLField] = {
    name: field for name, field in graphql_schema.query_type.fields.items() if "after" in field.args
}


class Selection(NamedTuple):
    text: str
    columns: list[Column]


def _select_field(name: str, field: GraphQLField, is_admin: bool) -> Selection | None:
    """A plain field or a nested value in full, a link as its id. Lists of records have their own exports."""
    if field.args or (is_admin_only(field) and not is_admin):
        return None
    type = get_named_type(field.type)
    if not isinstance(type, GraphQLObjectType):
        return Selection(name, [(name,)])
    is_list = isinstance(get_nullable_type(field.type), GraphQLList)
    is_record = "id" in type.fields
    if is_record and is_list:
        return None
    if is_record:
        return Selection(f"{name} {{ id }}", [(name, "id")])
    inner = _select(type, is_admin)
    text = f"{name} {{ {inner.text} }}"
    if is_list:
        return Selection(text, [(name,)])
    return Selection(text, [(name, *column) for column in inner.columns])


def _select(type: GraphQLObjectType, is_admin: bool) -> Selection:
    texts = []
    columns = []
    for name, field in type.fields.items():
        selection = _select_field(name, field, is_admin)
        if selection:
            texts.append(selection.text)
            columns += selection.columns
    return Selection(" ".join(texts), columns)


def _operation(name: str, selection: str) -> str:
    return (
        f"query($filter: {LISTS[name].args['filter'].type}, $first: Int, $after: String)"
        f" {{ list: {name}(filter: $filter, first: $first, after: $after) {{ {selection} }} }}"
    )


def count_query(name: str) -> str:
    return _operation(name, "totalCount")


def page_query(name: str, is_admin: bool) -> Selection:
    connection: Any = get_named_type(LISTS[name].type)
    node: Any = get_named_type(connection.fields["nodes"].type)
    fields = _select(node, is_admin)
    page = f"nodes {{ {fields.text} }} pageInfo {{ hasNextPage endCursor }}"
    return Selection(_operation(name, page), fields.columns)


def records_query(schema: GraphQLSchema, name: str) -> str:
    """For a root field that takes `ids`."""
    assert schema.query_type
    record: Any = get_named_type(schema.query_type.fields[name].type)
    fields = _select(record, is_admin=True).text
    return f"query($ids: [String!]!) {{ list: {name}(ids: $ids) {{ {fields} }} }}"
