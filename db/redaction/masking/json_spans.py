"""Where in a JSON text the values stand that any path selects."""

import json
import re
from collections.abc import Sequence
from typing import Any

from jsonpath_rfc9535 import JSONPathError, JSONPathQuery

from ..rewriting.errors import UnreadableError

_KEY = re.compile(r'[\s,]*+"((?>[^"\\]++|\\.)*+)"\s*+:\s*+')
_GAP = re.compile(r"[\s,]*+")

# The keys and indexes that lead to the selected values; None where one is reached.
_Steps = dict[str | int, "_Steps | None"]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for key, value in pairs:
            if isinstance(value, dict | list) and members[key] is not value:
                raise UnreadableError  # a repeated key hides this value from the paths
    return members


def _integer(digits: str) -> int | float:
    """`int` is slow for thousands of digits, and then refuses them."""
    return int(digits) if len(digits) < 100 else float(digits)


_decoder = json.JSONDecoder(object_pairs_hook=_object, parse_int=_integer)
_skipper = json.JSONDecoder(parse_int=len)  # its values are not used


def value_end(text: str, start: int) -> int:
    return _skipper.raw_decode(text, start)[1]


def key_name(key: str) -> str:
    """What the text between a key's quotes means."""
    if "\\" in key:
        return str(json.loads(f'"{key}"'))
    return key


def _add_steps(root: _Steps, location: Sequence[str | int]) -> None:
    steps = root
    for step in location[:-1]:
        further = steps.setdefault(step, {})
        if further is None:
            return  # a value round this one is selected
        steps = further
    steps[location[-1]] = None


def _walk(text: str, start: int, steps: _Steps | None, spans: list[tuple[int, int]]) -> int:
    """Adds the spans that the steps lead to, and returns where the value at `start` ends."""
    if not steps or text[start] not in "[{":
        end = value_end(text, start)
        if steps is None:
            spans.append((start, end))
        return end
    position = start + 1
    if text[start] == "{":
        while key := _KEY.match(text, position):
            position = _walk(text, key.end(), steps.get(key_name(key[1]), {}), spans)
        return text.index("}", position) + 1
    index = 0
    while (gap := _GAP.match(text, position)) and text[gap.end()] != "]":
        position = _walk(text, gap.end(), steps.get(index, {}), spans)
        index += 1
    return text.index("]", position) + 1


def selected_spans(document: str, queries: Sequence[JSONPathQuery]) -> list[tuple[int, int]]:
    """The start and end of each value. Raises UnreadableError."""
    steps: _Steps = {}
    spans: list[tuple[int, int]] = []
    try:
        value = _decoder.decode(document)
        for query in queries:
            for node in query.finditer(value):
                _add_steps(steps, node.location)
        if steps:
            _walk(document, 0, steps, spans)
    except ValueError, RecursionError, JSONPathError:
        raise UnreadableError from None
    return spans
