"""A text as it reads after each round of unescaping, with the way back to the original."""

import html
import json
import re
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import sub

import msgspec

# Stands for the quotes of the enclosing level, so that nothing found in a string runs past its end.
EDGE = "\0"
_MAX_DEPTH = 8
_CACHED_LENGTHS = range(4096, 1 << 20)

_HEX = "[0-9a-fA-F]"
_SURROGATE_PAIR = rf"u[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
_NEXT_BYTE = f"(?:%[89abAB]{_HEX})"
_UTF8 = rf"[0-7]{_HEX}|[cdCD]{_HEX}{_NEXT_BYTE}|[eE]{_HEX}{_NEXT_BYTE}{{2}}|[fF][0-4]{_NEXT_BYTE}{{3}}"
_ESCAPES = {
    "\\": rf"""\\(?:[\\"'/bfnrt]|{_SURROGATE_PAIR}|u{_HEX}{{4}}|x{_HEX}{{2}})""",
    "%": rf"%(?:{_UTF8})",
    "&": rf"&(?:#[0-9]{{1,7}}|#[xX]{_HEX}{{1,6}}|[a-zA-Z]{{2,8}});",
}
_ESCAPE_BY_START = {start: re.compile(pattern) for start, pattern in _ESCAPES.items()}
_FORM = re.compile(r"[\w.%\[\]+-]++=[^\s\"]*+\s*+")
_OPENS_JSON = re.compile(r'\ufeff?\s*+[{\["]')
_any_json = msgspec.json.Decoder(msgspec.Raw)


@lru_cache(maxsize=4096)
def _meaning(escape: str) -> str:
    return _decoded(escape).replace(EDGE, "\ufffd")


def _decoded(escape: str) -> str:
    if escape[0] == "%":
        return bytes.fromhex(escape.replace("%", "")).decode(errors="replace")
    if escape[0] == "&":
        return html.unescape(escape)
    if escape[1] == "x":
        return chr(int(escape[2:], 16))
    if escape[1] == "'":
        return "'"
    return str(json.loads(f'"{escape}"'))


@lru_cache
def _splitter(starts: str) -> re.Pattern[str]:
    return re.compile("(" + "|".join(_ESCAPES[start] for start in starts) + ")")


def _split_at_escapes(text: str) -> list[str]:
    """Plain stretches at the even places, and an escape at each odd one."""
    # A search for one kind of escape is several times faster than one for all three.
    starts = ""
    for start, escape in _ESCAPE_BY_START.items():
        if start in text and escape.search(text):
            starts += start
    return _splitter(starts).split(text) if starts else [text]


def unescape(text: str) -> str:
    """Undoes one level of backslash, percent and HTML escapes."""
    parts = _split_at_escapes(text)
    parts[1::2] = map(_meaning, parts[1::2])
    return "".join(parts)


def blank_escapes(text: str) -> str:
    """A text of the same length in which every remaining double quote opens or closes a string."""
    if "\\" not in text:
        return text
    return text.replace("\\\\", "__").replace('\\"', "__")


def is_json(text: str) -> bool:
    if not _OPENS_JSON.match(text):
        return False
    text = text.removeprefix("\ufeff")
    if _decodes(text):
        return True
    # Half a surrogate pair is refused by the decoder, but does the structure no harm.
    return _decodes(text.replace("\\ud", "\\u0").replace("\\uD", "\\u0"))


def _decodes(text: str) -> bool:
    try:
        _any_json.decode(text)
    except ValueError, RecursionError:
        return False
    return True


class View:
    """One reading of a text. Of a JSON document it is the structure; the next view has its strings."""

    def __init__(self, text: str, outer: View | None = None) -> None:
        self.text = text
        self.outer = outer
        self.is_json = outer is None and is_json(text)
        # Where each part of `_split_at_escapes` ends, here and in the next view. Empty without escapes.
        self._ends: list[int] = []
        self._inner_ends: list[int] = []
        self._is_form = False

    @cached_property
    def ascii(self) -> bytes:
        """For RE2: one byte a character, so that offsets agree. Other characters are `?`."""
        return self.text.encode("ascii", "replace")

    def read_inside(self) -> View | None:
        """The next view, unless it would read the same."""
        parts = _split_at_escapes(self.text)
        escapes = parts[1::2]
        meanings = list(map(_meaning, escapes))
        self._is_form = self.outer is None and "+" in self.text and bool(_FORM.fullmatch(self.text))
        if meanings == escapes and not self.is_json and not self._is_form:
            return None
        plain = [stretch.replace('"', EDGE) for stretch in parts[::2]]
        if self._is_form:
            plain = [stretch.replace("+", " ") for stretch in plain]
        inner = parts.copy()
        inner[::2] = plain
        inner[1::2] = meanings
        if escapes:
            self._ends = list(accumulate(map(len, parts)))
            self._inner_ends = list(accumulate(map(len, inner)))
        return View("".join(inner), self)

    @property
    def is_shifted(self) -> bool:
        """Whether `origins` can change a place."""
        if self.is_json:
            return False  # only whole values are found in it, so no place is inside an escape
        view: View | None = self
        while view and not view._ends:
            view = view.outer
        return view is not None

    def origins(self, positions: list[int]) -> list[int]:
        """The same places in the original text. One in the middle of an escape moves to its end."""
        if self._ends:
            positions = list(map(self._past_escape, positions))
        view = self.outer
        while view:
            if view._ends:
                positions = view._from_inside(positions)
            view = view.outer
        return positions

    def spelling(self, position: int) -> str:
        """How the original text writes the character at this place."""
        root = self
        while root.outer:
            root = root.outer
        start, end = self.origins([position, position + 1])
        return root.text[start:end]

    def reads_the_same_outside(self, start: int, end: int) -> bool:
        """Whether there is a view of text outside this one, and it has no escape in this stretch."""
        if self.outer is None or self.outer.is_json:
            return False
        part = bisect_right(self.outer._inner_ends, start)
        return part % 2 == 0 and part == bisect_left(self.outer._inner_ends, end)

    def changes(self, most: int) -> list[int] | None:
        """The places of what was an escape in the view outside.

        None if there are more than `most`, or if that view was not read as the same text.
        """
        outer = self.outer
        if outer is None or outer.is_json or outer._is_form or len(outer._inner_ends) // 2 > most:
            return None
        return outer._inner_ends[:-1:2]

    def _past_escape(self, position: int) -> int:
        part = bisect_left(self._ends, position)
        if part % 2 and part < len(self._ends):
            return self._ends[part]
        return position

    @cached_property
    def _shifts(self) -> list[int]:
        """For each part, how much later it starts here than in the next view."""
        return [0, *map(sub, self._ends, self._inner_ends, strict=True)]

    def _from_inside(self, positions: list[int]) -> list[int]:
        inner_ends, shifts = self._inner_ends, self._shifts
        return [position + shifts[bisect_right(inner_ends, position)] for position in positions]


def _read_views(text: str) -> list[View]:
    found = [View(text.replace(EDGE, "\ufffd"))]
    while inner := found[-1].read_inside():
        if len(found) > _MAX_DEPTH:
            break
        found.append(inner)
    return found


# A body is read for credentials and then for masking, and mostly the first changes nothing.
_read_views_once = lru_cache(maxsize=1)(_read_views)


def views(text: str) -> list[View]:
    """The text itself, then each level inside it."""
    if len(text) in _CACHED_LENGTHS:
        return _read_views_once(text)
    return _read_views(text)
