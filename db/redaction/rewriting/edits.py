"""Applies what was found in the views of a text to the text itself."""

import re
from collections.abc import Callable, Iterable
from operator import attrgetter

from msgspec import Struct

from .views import View, blank_escapes, views

REDACTED = "[redacted]"
MASKED = "[masked]"


class Hit(Struct, gc=False):
    """A stretch to replace. `quote` goes round the mark where it stands for a number, list or object."""

    start: int
    end: int
    quote: str = ""


Finder = Callable[[View], Iterable[Hit]]


class Removed:
    """What a rewrite took out, as it read where it was found."""

    def __init__(self) -> None:
        self.values: set[str] = set()
        self.containers: set[str] = set()  # lists and objects

    def add(self, text: str, hits: list[Hit]) -> None:
        for hit in hits:
            value = text[hit.start : hit.end]
            if hit.quote and value.startswith(("[", "{", "(")):
                self.containers.add(value)
            else:
                self.values.add(value)


STRING = r'"(?>[^"\\\0]++|\\[^\0])*+"'
# A string or a scalar, with the colon that makes it a key; or a string that is cut off.
_LEAF = re.compile(rf"""(?:{STRING}|'(?>[^'\\\0]++|\\[^\0])*+'|[\w.+-]++)(?P<colon>\s*+:)?|["'][^\0]*+""")
_SCALAR = re.compile(r"[\w.+-]+")
_AFTER_KEY = re.compile(r'"\s{0,9}:\s{0,9}\Z')
_BEFORE_NEXT = re.compile(r"\s{0,99}[,}]")
_by_start = attrgetter("start")


def values_in(container: str) -> list[str]:
    """The strings and scalars of a list or an object, at any depth and without the keys."""
    values = []
    for leaf in _LEAF.finditer(container):
        if not leaf["colon"]:
            values.append(leaf[0].strip("\"'"))
    return values


def _quote_numbers(view: View, hits: list[Hit]) -> None:
    """A member's number in quoted JSON needs quotes, whichever rule found it."""
    text = view.text
    if view.is_json or '"' not in text:
        return
    for hit in hits:
        if hit.quote or not text[hit.start : hit.end].isdigit():
            continue
        key = _AFTER_KEY.search(text, max(0, hit.start - 20), hit.start)
        if key and _BEFORE_NEXT.match(text, hit.end):
            hit.quote = view.spelling(key.start())


def _move_to_original(view: View, hits: list[Hit]) -> None:
    if not view.is_shifted:
        return
    starts = view.origins([hit.start for hit in hits])
    ends = view.origins([hit.end for hit in hits])
    for hit, start, end in zip(hits, starts, ends, strict=True):
        hit.start, hit.end = start, end


def _whole_scalars(text: str, start: int, end: int) -> list[Hit]:
    """The numbers and flags of a JSON text that a stretch touches."""
    scalars = []
    while start < end and (part := _SCALAR.search(text, start, end)):
        first = part.start()
        while _SCALAR.match(text, first - 1, first):
            first -= 1
        whole = _SCALAR.match(text, first) or part
        scalars.append(Hit(first, whole.end(), '"'))
        start = whole.end()
    return scalars


def _within_values(document: str, hits: list[Hit]) -> list[Hit]:
    """Keeps JSON valid: a hit ends with its string, and one in a number takes the whole number."""
    text = blank_escapes(document) + '"'
    kept: list[Hit] = []
    next_quote = -1
    quotes_before = 0  # before `next_quote`; an odd number means that it closes a string
    scalar_end = 0
    for hit in sorted(hits, key=_by_start):
        start = hit.start
        if next_quote < start:
            quotes_before += text.count('"', max(next_quote, 0), start)
            next_quote = text.find('"', start)
        if hit.end > next_quote:
            hit.end = next_quote
        if quotes_before % 2:
            kept.append(hit)
        elif scalars := _whole_scalars(text, max(start, scalar_end), hit.end):
            kept += scalars
            scalar_end = scalars[-1].end
    return kept


def _merged(hits: list[Hit]) -> list[Hit]:
    """Joins the hits that touch. Of those that start together the longest says whether quotes are needed."""
    merged: list[Hit] = []
    last = Hit(-1, -1)
    for hit in sorted(hits, key=_by_start):
        if hit.start >= hit.end:
            continue
        if hit.start > last.end:
            last = hit
            merged.append(hit)
            continue
        if hit.end > last.end:
            last.end = hit.end
            if hit.start == last.start:
                last.quote = hit.quote
        elif hit.end == last.end and hit.start == last.start:
            last.quote = max(last.quote, hit.quote)
    return merged


def rewrite(text: str, find: Finder, mark: str | Callable[[str], str], removed: Removed | None = None) -> str:
    """Puts the mark in place of all that `find` finds at any level, and adds that to `removed`."""
    outermost, *inner = views(text)
    hits = _hits_in(outermost, find, removed)
    inner_hits = []
    for view in inner:
        inner_hits += _hits_in(view, find, removed)
    if inner_hits and outermost.is_json:
        inner_hits = _within_values(text, inner_hits)

    parts: list[str] = []
    position = 0
    for hit in _merged(hits + inner_hits):
        replacement = mark if isinstance(mark, str) else mark(text[hit.start : hit.end])
        parts += text[position : hit.start], hit.quote, replacement, hit.quote
        position = hit.end
    if not parts:
        return text
    parts.append(text[position:])
    return "".join(parts)


def _hits_in(view: View, find: Finder, removed: Removed | None) -> list[Hit]:
    """What is found in one view, at its places in the original text."""
    hits = list(find(view))
    if hits:
        if removed is not None:
            removed.add(view.text, hits)
        _quote_numbers(view, hits)
        _move_to_original(view, hits)
    return hits
