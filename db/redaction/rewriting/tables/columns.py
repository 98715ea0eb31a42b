"""What the kinds of table share: how a heading is read, and which part of a cell is its value."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..edits import MASKED, REDACTED, Hit

_LONGEST_HEADING = 500
_DECORATION = " \t\r\n\xa0\ufeff\"'*_`"
_BEFORE_HEADING = re.compile(r"\A.*(?:: |>)", re.DOTALL)  # as in `Result: id,name` and `<pre>id,name`
_NO_VALUE = re.compile(r"[\s\-:=+|`]*")  # an empty cell, or a part of a ruled line


class Headings(NamedTuple):
    """The names that are wanted."""

    endings: str  # an RE2 pattern, over ASCII, for how they end
    is_name: Callable[[str], bool]  # judges a whole name
    may_be_in: Callable[[str], bool]  # a cheap test of a longer text


def heading_of(cell: str) -> str:
    """The cell as a name: without quotes, emphasis and a byte order mark."""
    if len(cell) > _LONGEST_HEADING:
        return ""
    return _BEFORE_HEADING.sub("", cell).strip(_DECORATION)


def has_value(cell: str) -> bool:
    return not _NO_VALUE.fullmatch(cell)


def value_of(cell: str, start: int) -> Hit | None:
    """The cell at this place without its padding and quotes. None if there is nothing to mask."""
    value = cell.lstrip()
    start += len(cell) - len(value)
    value = value.rstrip()
    if len(value) > 1 and value[0] == value[-1] == '"':
        value = value[1:-1]
        start += 1
    if not has_value(value) or value in (MASKED, REDACTED):
        return None
    return Hit(start, start + len(value))
