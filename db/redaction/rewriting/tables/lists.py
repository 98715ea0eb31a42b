"""Tables that are lists of rows, in JSON or a Python repr: `[["id", "name"], [1, "Erika"]]`."""

import re
from typing import NamedTuple

import re2

from ..edits import MASKED, REDACTED, Hit
from ..errors import UnreadableError
from ..values import ValueReader
from ..views import View
from .columns import Headings

_LIST_OF_LISTS = re.compile(r"""\[\s*+\[\s*+(?:["'\[\]{0-9-]|(?i:null|none|true|false|nan)\b|[\w.]++\()""")
_SPACE = re.compile(r"\s*+")
_COMMA = re.compile(r"\s*+,\s*+")
_END_OF_ROW = re.compile(r"\s*+\]")
_NEXT_ROW = re.compile(r"\s*+,\s*+(?=\[)")
_NEXT_MEMBER = re.compile(r"""\s*+,\s*+["'][^"'\0]{0,64}+["']\s*+:\s*+""")
_FIRST_ROW = re.compile(r"\[\s*+(?=\[)")
_AFTER_ROW = re.compile(r"\]\s*+,\s*+\Z")
_AFTER_KEY = re.compile(r":\s*+\Z")
_LOOK_BACK = 100
_MAX_MEMBERS_BETWEEN = 8  # the headings and their rows
_SIMPLE_CELL = r"""(?:"(?:[^"\\\x00]|\\.)*"|'[^'\x00]*'|[\w.+-]+)"""  # in RE2's syntax


class _Row(NamedTuple):
    cells: list[Hit]
    end: int


def _end_of(value: Hit) -> int:
    """A string's hit leaves out its quotes."""
    return value.end if value.quote else value.end + 1


class _Reader:
    """Of one view. `starts` has the place of each row that may hold a wanted name, and of a quote in it."""

    def __init__(self, view: View, headings: Headings, starts: dict[int, int]) -> None:
        self._text = view.text
        self._values = ValueReader(view, whole_phrases=False)
        self._is_name = headings.is_name
        self._unread = starts
        self._quote_at = 0
        # A table in another's cell is read twice. Past this much a text is withheld, so time stays linear.
        self._reading_left = 8 * len(view.text) + 100_000
        self._hits: list[Hit] = []

    def read_all(self) -> list[Hit]:
        for start in list(self._unread):
            if start in self._unread:
                self._quote_at = self._unread[start]
                self._read_table(start)
        return self._hits

    def _read_table(self, first: int) -> None:
        is_member = bool(self._before(_AFTER_KEY, first))
        is_among_rows = bool(self._before(_AFTER_ROW, first))
        columns: set[int] = set()
        start: int | None = first
        while start is not None:
            row = self._row(start)
            named = self._named_columns(start, row)
            for column in columns - named:
                self._take(row, column)
            columns |= named
            if is_member:
                start, is_member = self._rows_beside(row.end), False
                continue
            next_row = _NEXT_ROW.match(self._text, row.end)
            start = next_row.end() if next_row else None
            is_among_rows = is_among_rows or start is not None
            if is_among_rows and named == {0} and len(row.cells) == 2:
                self._take(row, 1)  # it may be a label with its value

    def _named_columns(self, start: int, row: _Row) -> set[int]:
        if self._unread.pop(start, None) is None:
            return set()
        columns = set()
        for column, cell in enumerate(row.cells):
            if self._is_name(self._text[cell.start : cell.end]):
                columns.add(column)
        return columns

    def _row(self, start: int) -> _Row:
        cells = []
        gap = _SPACE.match(self._text, start + 1)
        position = start + 1
        while gap and (cell := self._value(gap.end())):
            cells.append(cell)
            position = _end_of(cell)
            gap = _COMMA.match(self._text, position)
        bracket = _END_OF_ROW.match(self._text, position)
        return _Row(cells, bracket.end() if bracket else position)

    def _rows_beside(self, position: int) -> int | None:
        """The first row in a later member, as in `{"columns": ["id", "name"], "rows": [[1, "Erika"]]}`."""
        for _ in range(_MAX_MEMBERS_BETWEEN):
            key = _NEXT_MEMBER.match(self._text, position)
            if not key:
                return None
            if rows := _FIRST_ROW.match(self._text, key.end()):
                return rows.end()
            value = self._value(key.end())
            if not value:
                return None
            position = _end_of(value)
        return None

    def _value(self, start: int) -> Hit | None:
        value = self._values.member(start, self._quote_at)
        if value:
            self._reading_left -= value.end - start
        if self._reading_left < 0:
            raise UnreadableError
        return value

    def _take(self, row: _Row, column: int) -> None:
        if column >= len(row.cells):
            return
        cell = row.cells[column]
        if self._text[cell.start : cell.end] not in ("", MASKED, REDACTED):
            self._hits.append(Hit(cell.start, cell.end, cell.quote))

    def _before(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        return pattern.search(self._text, max(0, position - _LOOK_BACK), position)


class ListsOfRows:
    def __init__(self, headings: Headings) -> None:
        self._headings = headings
        name = rf"""[^"'\x00]*(?:{headings.endings})"""
        self._up_to_name = re2.compile(
            rf"""(?i)\[\s*(?:{_SIMPLE_CELL}\s*,\s*)*(?:"{name}"|'{name}')""".encode()
        )

    def find(self, view: View) -> list[Hit]:
        """Raises UnreadableError."""
        if not _LIST_OF_LISTS.search(view.text):
            return []
        starts = {}
        for match in self._up_to_name.finditer(view.ascii):
            start, end = match.span()
            is_inside_string = view.is_json and view.text[end - 1] == "'"  # the next view reads that
            if not is_inside_string:
                starts[start] = end - 1
        return _Reader(view, self._headings, starts).read_all()
