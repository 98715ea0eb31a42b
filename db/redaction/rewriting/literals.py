"""Finds copies of known values, in one pass however many there are."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from ahocorasick_rs import AhoCorasick, Implementation, MatchKind

from .edits import MASKED, REDACTED, Hit
from .views import View, unescape

_ESCAPE_START = re.compile(r"[\\%&]")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]+")
# Escapes that may stand for a letter or a digit, at once or through another escape.
_HIDING_ESCAPES = [
    re.compile(r"%(?:2[356]|3[0-9]|[46][1-9a-fA-F]|5[0-9aAcC]|7[0-9aA])"),
    re.compile(r"#(?<=[&;6]#)"),
    re.compile(r"\\(?:u00|x)[2-7]"),
]
_FEW = 16  # up to so many plain searches cost less than building an automaton
_PIECE = 128  # a longer value is looked for piece by piece, which bounds the work at each place
_BATCH = 20_000  # pieces in one automaton, which bounds its memory
_WHOLE_WORDS_BELOW = 12


def _encodable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _spellings(values: Collection[str]) -> set[str]:
    """Each value as it is, unescaped, and as a form writes its spaces."""
    spellings = set(values)
    spellings.update([value.replace(" ", "+") for value in values if " " in value])
    spellings.update([value.replace("+", " ") for value in values if "+" in value])
    if _ESCAPE_START.search("".join(values)):
        for value in filter(_ESCAPE_START.search, values):
            plain = unescape(value)
            spellings.update((plain, unescape(plain)))
    return spellings


def _split(value: str) -> list[str]:
    """The last piece takes the rest, so that none is short."""
    pieces = []
    start = 0
    while len(value) - start >= 2 * _PIECE:
        pieces.append(value[start : start + _PIECE])
        start += _PIECE
    pieces.append(value[start:])
    return pieces


class Literals:
    """A short value counts only where it stands as a word of its own."""

    def __init__(self, values: Collection[str], shortest: int) -> None:
        self._spellings = _spellings(values)
        self._shortest = shortest
        self._short_searches_left = _FEW

    @cached_property
    def _pieces(self) -> list[str]:
        pieces = []
        for spelling in self._spellings:
            is_part_of_mark = spelling in MASKED or spelling in REDACTED
            if len(spelling.strip()) >= self._shortest and not is_part_of_mark:
                pieces += _split(_encodable(spelling))
        return pieces

    @cached_property
    def _automata(self) -> list[AhoCorasick]:
        automata = []
        for start in range(0, len(self._pieces), _BATCH):
            automaton = AhoCorasick(
                self._pieces[start : start + _BATCH],
                MatchKind.LeftmostLongest,
                store_patterns=False,
                implementation=Implementation.ContiguousNFA,
            )
            automata.append(automaton)
        return automata

    def may_be_in(self, text: str) -> bool:
        """A cheap test for the text and all its views, which is never wrongly false."""
        if len(self._pieces) > _FEW:
            return True
        for piece in self._pieces:
            longest_run = max(_LETTERS_AND_DIGITS.findall(piece), key=len, default="")
            if longest_run in text:
                return True
        return any(escape.search(text) for escape in _HIDING_ESCAPES)

    def _is_worth_searching(self, text: str) -> bool:
        """Spares the building of automata where a plain search is cheaper."""
        if len(self._spellings) <= _FEW and len(self._pieces) <= _FEW:
            return any(map(text.__contains__, self._pieces))
        if len(text) < _PIECE and self._short_searches_left:
            self._short_searches_left -= 1
            return any(map(text.__contains__, self._spellings))
        return True

    def find(self, view: View) -> Iterator[Hit]:
        if view.is_json:
            return
        text = _encodable(view.text)
        if not self._is_worth_searching(text):
            return
        for automaton in self._automata:
            for _, start, end in automaton.find_matches_as_indexes(text):
                in_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if end - start >= _WHOLE_WORDS_BELOW or not in_word:
                    yield Hit(start, end)
