"""A query's text, parsed, measured and validated once."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLSchema,
    InlineFragmentNode,
    OperationDefinitionNode,
    SelectionNode,
    SelectionSetNode,
    get_operation_ast,
    parse,
    validate,
)

from .errors import add_codes, too_complex

MAX_QUERY_BYTES = 64 << 10
MAX_DEPTH = 12
MAX_FIELDS = 10_000
_TOO_DEEP = f"The query is more than {MAX_DEPTH} levels deep."
_INTROSPECTION = ("__schema", "__type")  # whose depth does not count
_SMALL = 4096  # characters: cheap enough to keep many of, and to check on the event loop


@dataclass
class Document:
    text: str
    node: DocumentNode | None = None
    errors: list[GraphQLError] = field(default_factory=list)
    field_count: int = 0
    plans: dict[Hashable, Any] = field(default_factory=dict)  # kept by `limits`

    def __post_init__(self) -> None:
        add_codes(self.errors, request_id="")

    def holds(self, operation: OperationDefinitionNode) -> bool:
        """False if an extension has parsed the text anew."""
        return self.node is not None and any(node is operation for node in self.node.definitions)

    def has_operation(self, name: str | None) -> bool:
        return self.node is not None and get_operation_ast(self.node, name) is not None


class _Size(NamedTuple):
    depth: int = 0
    fields: int = 0


class _Measure:
    """The size of a selection with every fragment written out, in time linear in the text."""

    def __init__(self, document: DocumentNode) -> None:
        self._fragments: dict[str, SelectionSetNode] = {}
        self._fragment_sizes: dict[str, _Size] = {}
        for definition in document.definitions:
            if isinstance(definition, FragmentDefinitionNode):
                self._fragments[definition.name.value] = definition.selection_set

    def _of_fragment(self, name: str) -> _Size:
        if name not in self._fragment_sizes:
            self._fragment_sizes[name] = _Size()  # ends a cycle, which validation reports
            self._fragment_sizes[name] = self.of(self._fragments.get(name))
        return self._fragment_sizes[name]

    def _of_selection(self, node: SelectionNode) -> _Size:
        if isinstance(node, FragmentSpreadNode):
            return self._of_fragment(node.name.value)
        if isinstance(node, InlineFragmentNode):
            return self.of(node.selection_set)
        assert isinstance(node, FieldNode)
        below = self.of(node.selection_set)
        if node.name.value in _INTROSPECTION:
            return _Size(0, below.fields)
        return _Size(below.depth + 1, below.fields)

    def of(self, selection_set: SelectionSetNode | None) -> _Size:
        if selection_set is None:
            return _Size()
        depth = fields = 0
        for node in selection_set.selections:
            size = self._of_selection(node)
            depth = max(depth, size.depth)
            fields += 1 + size.fields
        return _Size(depth, fields)


def _count_fields(document: DocumentNode) -> int:
    """Of all its operations. Raises an error if they are too deep or too large."""
    measure = _Measure(document)
    count = 0
    for definition in document.definitions:
        if isinstance(definition, OperationDefinitionNode):
            size = measure.of(definition.selection_set)
            if size.depth > MAX_DEPTH:
                raise too_complex(_TOO_DEEP)
            count += size.fields
    if count > MAX_FIELDS:
        raise too_complex(f"With its fragments written out, the query has more than {MAX_FIELDS:,} fields.")
    return count


def _read(schema: GraphQLSchema, text: str) -> Document:
    try:
        node = parse(text)
        field_count = _count_fields(node)
        return Document(text, node, validate(schema, node, max_errors=20), field_count)
    except RecursionError:
        return Document(text, errors=[too_complex(_TOO_DEEP)])
    except GraphQLError as error:
        if "nested too deeply" in error.message:  # the parser's own limit
            return Document(text, errors=[too_complex(_TOO_DEEP)])
        return Document(text, errors=[error])


_read_small = lru_cache(maxsize=256)(_read)
_read_large = lru_cache(maxsize=16)(_read)


async def read_document(schema: GraphQLSchema, text: str) -> Document:
    if len(text) <= _SMALL:
        return _read_small(schema, text)
    if len(text.encode()) > MAX_QUERY_BYTES:
        return Document("", errors=[too_complex(f"The query is longer than {MAX_QUERY_BYTES >> 10} KiB.")])
    return await asyncio.to_thread(_read_large, schema, text)
