"""An account's own regular expressions, run by RE2, which never backtracks."""

import re
from collections.abc import Iterator

import re2

from ..rewriting.edits import MASKED, REDACTED, Hit
from ..rewriting.views import EDGE, View

_MARKS = re.compile(f"{re.escape(MASKED)}|{re.escape(REDACTED)}")
_PIECES = re.compile(f"[^{EDGE}]+")
_JSON_PUNCTUATION = "{}[]:, \t\r\n"
_PUNCTUATION_TO_EDGES = str.maketrans(dict.fromkeys(_JSON_PUNCTUATION, EDGE))

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True


def compile_pattern(pattern: str) -> re2._Regexp:
    """Raises ValueError with RE2's reason."""
    try:
        return re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None


def _numbers_between_edges(text: str) -> str:
    """In the view inside a JSON document only strings stand between edges. This puts numbers there too."""
    parts = text.split(EDGE)
    between_strings = '"'.join(parts[::2])
    parts[::2] = between_strings.translate(_PUNCTUATION_TO_EDGES).split('"')
    return EDGE.join(parts)


def _matched(text: str, hits: list[Hit]) -> str:
    return "".join([text[hit.start : hit.end] for hit in hits])


def _outside_marks(text: str, hits: list[Hit]) -> Iterator[Hit]:
    marks = _MARKS.finditer(text)
    mark = next(marks, None)
    for hit in hits:
        start = hit.start
        while mark and mark.start() < hit.end:
            if start < mark.start():
                yield Hit(start, mark.start())
            start = max(start, mark.end())
            if mark.end() > hit.end:
                break
            mark = next(marks, None)
        if start < hit.end:
            yield Hit(start, hit.end)


def _in_characters(data: bytes, spans: list[tuple[int, int]]) -> list[Hit]:
    """RE2 counts bytes."""
    hits = []
    bytes_counted = characters = 0
    for start, end in spans:
        first = characters + len(data[bytes_counted:start].decode(errors="ignore"))
        characters = first + len(data[start:end].decode(errors="ignore"))
        bytes_counted = end
        hits.append(Hit(first, characters))
    return hits


class Pattern:
    """`^` and `$` match at the ends of a line or a JSON value, and no match leaves its value."""

    def __init__(self, pattern: str) -> None:
        if compile_pattern(pattern).fullmatch(""):
            raise ValueError("it matches the empty text")
        self._regexp = compile_pattern(f"(?m){pattern}")
        self._may_be_anchored = "^" in pattern or "$" in pattern

    def find(self, view: View) -> list[Hit]:
        """What lies inside a mark is left alone, so masking twice changes nothing."""
        is_inside_json = view.outer and view.outer.is_json
        hits = self._in_json(view.text) if is_inside_json else self._in_values(view.text)
        if hits and (MASKED in view.text or REDACTED in view.text):
            return list(_outside_marks(view.text, hits))
        return hits

    def _in_json(self, text: str) -> list[Hit]:
        """Setting the numbers apart is slow. It matters only to an anchor, or to a match of punctuation."""
        if not self._may_be_anchored:
            hits = self._in_lines(text)
            if set(_matched(text, hits)).isdisjoint(_JSON_PUNCTUATION + EDGE):
                return hits
        return self._in_values(_numbers_between_edges(text))

    def _in_values(self, text: str) -> list[Hit]:
        """Tries the whole text at once, and value by value if a match then crosses an edge."""
        hits = self._in_lines(text)
        if EDGE not in _matched(text, hits):
            return hits
        hits = []
        for piece in _PIECES.finditer(text):
            offset = piece.start()
            hits += [Hit(offset + hit.start, offset + hit.end) for hit in self._in_lines(piece[0])]
        return hits

    def _in_lines(self, text: str) -> list[Hit]:
        """Reads each edge as a line break."""
        data = text.replace(EDGE, "\n").encode(errors="replace")
        spans = [match.span() for match in self._regexp.finditer(data)]
        if len(data) == len(text):
            return [Hit(start, end) for start, end in spans]
        return _in_characters(data, spans)
