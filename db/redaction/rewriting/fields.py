"""Finds the fields that a rule wants, by their names."""

import re
from collections.abc import Callable, Iterator

import re2
from msgspec import Struct

from .edits import MASKED, REDACTED, Hit
from .values import Form, ValueReader
from .views import View, unescape


class Field(Struct, gc=False):
    name: str
    form: Form
    at: int  # where the name starts
    value: Hit


# What can follow a field's name, in RE2's syntax.
AFTER_NAME = r"""(?:[\\"'\]<>&%]|\s*[:=]| provided|\s+[\w:-]+=)"""
_FIRST_AFTER_NAME = r"""["'\[\]=:<>\s]"""  # any other character means that no value follows

_MARKS = (MASKED, REDACTED)
_NAME_BACKWARDS = re.compile(r"[\w.-]*")
_START_OF_KEY = re.compile(r"[\w .\[\]-]*")
_PLAIN_STRING_VALUE = re.compile(r'": ?"([^"\\\0]*+)"')
_ESCAPED_KEY = re.compile(r'"((?>[^"\\]{0,128}+\\[u/]){1,128}+[^"\\]{0,128}+)"\s*+:\s*+')
_END_OF_ESCAPED_KEY = re.compile(r'\\[u/][^"\\]{0,128}+"\s*+:')


def _start_of_name(text: str, start: int, end: int) -> int:
    """Goes back from the name's ending to the start of its word, or to its opening quote."""
    head = _NAME_BACKWARDS.match(text[max(0, start - 128) : start][::-1])
    start -= head.end() if head else 0
    quote = text[end]
    if quote in "\"'":
        opening = text.rfind(quote, max(0, start - 64), start)
        if opening >= 0 and _START_OF_KEY.fullmatch(text, opening + 1, start):
            return opening + 1
    return start


class _Progress:
    """Keeps the time linear, by reading no stretch of a text over and over."""

    def __init__(self, text: str) -> None:
        self.taken_to = 0  # names before this place lie in a value that is taken
        # A value that is turned down may hold a wanted field, so it is read again, up to this much.
        self.rereading_left = 8 * len(text) + 100_000


class Fields:
    """`endings` is an RE2 pattern, over ASCII, for how the wanted names end.

    `is_name` then judges the whole name, and `is_wanted`, if given, the field.
    """

    def __init__(
        self,
        endings: str,
        is_name: Callable[[str], object],
        is_wanted: Callable[[Field, str], bool] | None = None,
        *,
        whole_phrases: bool = False,
    ) -> None:
        self._endings = re2.compile(f"(?i)(?:{endings}){_FIRST_AFTER_NAME}".encode())
        self._is_name = is_name
        self._is_wanted = is_wanted
        self._whole_phrases = whole_phrases

    def find(self, view: View) -> list[Hit]:
        text = view.text
        reader = ValueReader(view, whole_phrases=self._whole_phrases)
        progress = _Progress(text)
        hits = self._take(self._fields(view, reader, progress), text, progress)
        if "\\" in text and _END_OF_ESCAPED_KEY.search(text):
            progress = _Progress(text)
            hits += self._take(self._fields_with_escaped_keys(text, reader, progress), text, progress)
        return hits

    def _take(self, fields: Iterator[Field], text: str, progress: _Progress) -> list[Hit]:
        hits = []
        for field in fields:
            value = field.value
            length = value.end - value.start
            is_mark = length <= len(REDACTED) and text[value.start : value.end] in _MARKS
            if length <= 0 or is_mark:
                continue
            if self._is_wanted is None or progress.rereading_left < 0 or self._is_wanted(field, text):
                progress.taken_to = value.end
                hits.append(value)
            else:
                progress.rereading_left -= length
        return hits

    def _fields(self, view: View, reader: ValueReader, progress: _Progress) -> Iterator[Field]:
        text = view.text
        for ending in self._endings.finditer(view.ascii):
            start, end = ending.span()
            end -= 1  # the pattern takes the character after the name too
            if start < progress.taken_to:
                continue
            if text[start - 1] != '"' or start == 0:
                start = _start_of_name(text, start, end)
            name = text[start:end]
            if start < progress.taken_to or not self._is_name(name):
                continue
            if plain := _PLAIN_STRING_VALUE.match(text, end):  # most fields are such
                yield Field(name, Form.MEMBER, start, Hit(*plain.span(1)))
                continue
            form, value = reader.after_name(start, end)
            if value:
                yield Field(name, form, start, value)

    def _fields_with_escaped_keys(
        self, text: str, reader: ValueReader, progress: _Progress
    ) -> Iterator[Field]:
        """Such as `"pass\\u0077ord": 1`. The next view has the name too, but cut off from its value."""
        for key in _ESCAPED_KEY.finditer(text):
            if key.start() < progress.taken_to:
                continue
            name = unescape(key[1])
            if self._is_name(name) and (value := reader.member(key.end(), key.end(1))):
                yield Field(name, Form.MEMBER, key.start(1), value)
