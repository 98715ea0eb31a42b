"""Follows the usual paths through a JSON text without decoding it, which is many times faster.

A plain path ends in a name and has nothing but names, `*` and `..`, as `$.orders[*].customer.name` has.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from jsonpath_rfc9535 import JSONPathQuery

from ..rewriting.views import blank_escapes
from .json_spans import key_name, value_end
from .segments import segments_of


class _Step(NamedTuple):
    name: str | None  # None: any member or element
    at_any_depth: bool


_Path = tuple[_Step, ...]
_Remaining = frozenset[_Path]  # what is left of each path inside one list or object
_ARRIVED: _Path = ()


def _steps(query: JSONPathQuery) -> _Path | None:
    steps = []
    for segment in segments_of(query):
        if segment.selector_count > 1:
            return None
        match segment.names:
            case [] if segment.has_wildcard:
                steps.append(_Step(None, segment.at_any_depth))
            case [name] if '"' not in name and "\\" not in name:
                steps.append(_Step(name, segment.at_any_depth))
            case _:
                return None
    if steps[-1].name is None:
        return None
    return tuple(steps)


def is_plain(query: JSONPathQuery) -> bool:
    return _steps(query) is not None


@lru_cache(maxsize=1024)
def _inside(remaining: _Remaining, name: str | None) -> _Remaining:
    """What is left inside the member of this name. None stands for an element, or a name that no path has."""
    further = set()
    for path in remaining:
        if path[0].at_any_depth:
            further.add(path)
        if path[0].name in (None, name):
            further.add(path[1:])
    return frozenset(further)


class PlainPaths:
    def __init__(self, queries: Sequence[JSONPathQuery]) -> None:
        self._paths = frozenset(filter(None, map(_steps, queries)))
        self._names = {step.name for path in self._paths for step in path if step.name is not None}
        names = "|".join(map(re.escape, self._names))
        # Passes over scalars and other keys. A key with an escape may be one of the names.
        self._next_token = re.compile(
            rf"""[^"{{}}\[\]]*+(?>(?:"[^"]*+"(?!\s*+:)|"(?!(?:{names})")[^"\\]*+")[^"{{}}\[\]]*+)*+"""
            r"""(?:"(?P<key>[^"]*+)"\s*+:\s*+|[{}\[\]])"""
        )

    def selected_spans(self, document: str) -> list[tuple[int, int]]:
        """The start and end of each value. The document must be valid JSON, and a list or an object."""
        text = blank_escapes(document)
        spans = []
        open_containers = [self._paths]
        position = 1
        while open_containers and (token := self._next_token.match(text, position)):
            position = token.end()
            if token["key"] is not None:
                name = key_name(document[token.start("key") : token.end("key")])
                remaining = _inside(open_containers[-1], name if name in self._names else None)
                start = position
            elif text[position - 1] in "{[":
                remaining = _inside(open_containers[-1], None)
                start = position - 1
            else:
                open_containers.pop()
                continue
            if _ARRIVED in remaining:
                position = value_end(document, start)
                spans.append((start, position))
            elif remaining and text[start] in "{[":
                open_containers.append(remaining)
                position = start + 1
            else:
                position = value_end(document, start)
        return spans
