"""Path rules (RFC 9535): reads them, and applies them to each JSON document in a text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import re2
from jsonpath_rfc9535 import (
    LOGICAL_TYPE,
    VALUE_TYPE,
    DetailedJSONPathError,
    ExpressionType,
    FunctionExtension,
    JSONPathEnvironment,
    JSONPathError,
    JSONPathQuery,
)

from ..rewriting.edits import Hit
from ..rewriting.errors import UnreadableError
from ..rewriting.fields import Fields
from ..rewriting.values import container_end
from ..rewriting.views import View, is_json
from .json_spans import selected_spans
from .keys import Keys
from .patterns import compile_pattern
from .plain_paths import PlainPaths, is_plain
from .segments import segments_of

_BEGINS_AS_JSON = re.compile(
    r"""\ufeff?\s*+(?=\{|\[\s*+(?!\[masked\])(?:[\[\]{"'0-9-]|true|false|null|\Z))"""
)
_QUOTED_JSON = re2.compile(rb"""(?:\[\s*){0,8}\{\s*["']|\[\s*["]""")
_QUOTED = re.compile(r"""(["']).*?\1""")
_ROOT_TO_MANY_VALUES = re.compile(r"\$[\w.\[\]\s]*(?:\.\.|[*?:])")


class _Regex(FunctionExtension):
    """`match()` and `search()` on RE2; the library's own backtrack."""

    arg_types: Sequence[ExpressionType] = (VALUE_TYPE, VALUE_TYPE)
    return_type: ExpressionType = LOGICAL_TYPE

    def __init__(self, *, whole: bool) -> None:
        self._whole = whole

    def __call__(self, text: object, pattern: object) -> bool:
        if not isinstance(text, str) or not isinstance(pattern, str):
            return False
        try:
            regexp = compile_pattern(pattern)
        except ValueError:
            return False  # the RFC makes a bad pattern match nothing
        find = regexp.fullmatch if self._whole else regexp.search
        return bool(find(text.encode(errors="replace")))


_environment = JSONPathEnvironment()
_environment.functions.update(match=_Regex(whole=True), search=_Regex(whole=False))


def compile_path(path: str) -> JSONPathQuery:
    """Raises ValueError with the reason."""
    if not path.startswith("$"):
        raise ValueError("it must begin with $, as in $.customer.name")
    try:
        query = _environment.compile(path)
    except DetailedJSONPathError as error:  # its whole text is a drawing of several lines
        raise ValueError(error.message) from None
    except JSONPathError as error:
        raise ValueError(str(error)) from None
    if not query.segments:
        raise ValueError("it must select something inside the body")
    # A filter that reads from the root does so again for every element.
    after_root = _QUOTED.sub("", str(query)).removeprefix("$")
    if _ROOT_TO_MANY_VALUES.search(after_root):
        raise ValueError("inside a filter, $ may lead to one value only")
    if sum(segment.at_any_depth for segment in segments_of(query)) > 2:
        raise ValueError("it may have .. twice at most")
    return query


def _last_names(query: JSONPathQuery) -> list[str]:
    for segment in reversed(segments_of(query)):
        if segment.names:
            return segment.names
    return []


def _last_names_as_fields(queries: Sequence[JSONPathQuery]) -> Fields | None:
    """None if a path has no name."""
    keys: list[str] = []
    for query in queries:
        names = _last_names(query)
        if not names:
            return None
        keys += filter(None, names)
    return Keys(keys).fields if keys else None


def _documents(view: View) -> Iterator[Hit]:
    """The stretches that look like JSON, each with its spelling of a quote."""
    text = view.text
    if view.is_json:
        if opening := _BEGINS_AS_JSON.match(text):
            yield Hit(opening.end(), len(text), '"')
        return
    if '"' not in text and "'" not in text:
        return
    end = 0
    while quoted := _QUOTED_JSON.search(view.ascii, end):
        end = container_end(text, quoted.start())
        yield Hit(quoted.start(), end, view.spelling(quoted.end() - 1))


class Paths:
    def __init__(self, queries: Sequence[JSONPathQuery]) -> None:
        self._queries = queries
        self._plain = PlainPaths(queries) if all(map(is_plain, queries)) else None
        self._last_names = _last_names_as_fields(queries)

    def find(self, view: View, *, is_body: bool) -> Iterator[Hit]:
        """Raises UnreadableError for a body that begins as JSON and cannot be read as JSON.

        JSON that a text quotes is a document of its own. If that cannot be read, because it is cut
        short or is a Python repr, the last name of each path serves as a key rule there.
        """
        text = view.text
        opening = _BEGINS_AS_JSON.match(text)
        if opening and is_body and not view.outer:
            yield from self._selected(view, Hit(opening.end(), len(text), '"'))
            return
        for document in _documents(view):
            try:
                yield from self._selected(view, document)
            except UnreadableError:
                yield from self._by_last_names(view, document)

    def _spans(self, document: str, *, is_valid: bool) -> list[tuple[int, int]]:
        if self._plain and (is_valid or is_json(document)):
            with suppress(ValueError, RecursionError):
                return self._plain.selected_spans(document)
        return selected_spans(document, self._queries)

    def _selected(self, view: View, document: Hit) -> list[Hit]:
        text = view.text
        hits = []
        for left, right in self._spans(text[document.start : document.end], is_valid=view.is_json):
            start, end = document.start + left, document.start + right
            if text[start] == '"':
                hits.append(Hit(start + 1, end - 1))
            else:
                hits.append(Hit(start, end, document.quote))
        return hits

    def _by_last_names(self, view: View, document: Hit) -> Iterator[Hit]:
        offset = document.start
        if self._last_names is None:
            yield Hit(offset, document.end, document.quote if view.is_json else "")
            return
        for hit in self._last_names.find(View(view.text[offset : document.end])):
            yield Hit(offset + hit.start, offset + hit.end, hit.quote and document.quote)
