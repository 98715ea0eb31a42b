"""Tables that are lines of text: CSV with any usual delimiter, and Markdown."""

import re
from collections.abc import Iterator
from itertools import islice

import re2

from ..edits import Hit
from ..errors import UnreadableError
from ..views import EDGE, View
from .columns import Headings, has_value, heading_of, value_of

_LINE = re.compile(r"[^\r\n\0]*+")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_RULED_LINE = re.compile(r"[ |+:]*+[-=][-=|+: ]*+(?![^\r\n\0])")
# JSON or a Python repr, whose lists of names are no headings.
_CODE = re.compile(r"""[{}]|["']\s*+:|\A\s*+\[|\A\s++["'][^"']*+["'],?\s*+\Z""")
_NO_HEADING = re.compile(r"[0-9@]")
_ONE_COLUMN = ""
_MAX_HEADINGS = 20_000  # past this a text is withheld, since each costs as much as many rows


class _Dialect:
    """Splits rows at one delimiter. A quote closes its cell only where the cell can end."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        ends = re.escape(delimiter) + r"\r\n\0"
        cell = rf""" *+"(?>[^"\0]++|""|"(?! *+(?![^{ends}])))*+"? *+|[^{ends}]*+"""
        separator = re.escape(delimiter or EDGE)
        self._row = re.compile(rf"(?:{cell})(?>{separator}(?:{cell}))*+" if delimiter else cell)
        self._cells = re.compile(rf"({cell})(?:{separator}|\Z)")

    def row_at(self, text: str, start: int) -> str:
        """A line, or more where a quoted cell has line breaks."""
        line = _line_at(text, start)
        if '"' in line and (row := self._row.match(text, start)):
            return row[0]
        return line

    def cells(self, row: str) -> list[str]:
        if self.delimiter == _ONE_COLUMN:
            return [row]
        if '"' not in row:
            return row.split(self.delimiter)
        cells: list[str] = self._cells.findall(row)
        return cells if row.endswith(self.delimiter) else cells[:-1]


_DIALECTS = [_Dialect(delimiter) for delimiter in (",", ";", "\t", "|", _ONE_COLUMN)]


def _line_at(text: str, start: int) -> str:
    line = _LINE.match(text, start)
    return line[0] if line else ""


def _line_start(text: str, earliest: int, position: int) -> int:
    last_break = max(text.rfind(end, earliest, position) for end in ("\n", "\r", EDGE))
    return max(earliest, last_break + 1)


def _line_before(text: str, start: int) -> str:
    end = start - 1
    if text.endswith("\r\n", 0, start):
        end -= 1
    if end <= 0 or text[end] == EDGE:
        return ""
    return text[_line_start(text, max(0, end - 1000), end) : end]


def _starts(cells: list[str], start: int) -> list[int]:
    starts = []
    for cell in cells:
        starts.append(start)
        start += len(cell) + 1
    return starts


def _is_unclosed(cell: str) -> bool:
    return "\n" in cell and not cell.rstrip(" ").endswith('"')


class _Table:
    """Reads the rows from one that has a key's name to the end of the text, or of its string."""

    def __init__(self, text: str, dialect: _Dialect, keys: DelimitedTables) -> None:
        self._text = text
        self._dialect = dialect
        self._keys = keys
        self._columns: set[int] = set()
        self._width = 0
        self._is_framed = False  # as in Markdown, where a row may begin and end with a bar
        self._after_gap = False
        self.hits: list[Hit] = []

    def read(self, start: int) -> int:
        """Returns where it stopped."""
        text = self._text
        begins_text = start == 0 or text[start - 1] == EDGE
        while True:
            row = self._dialect.row_at(text, start)
            end = start + len(row)
            if row.strip():
                self._read_row(row, start)
            elif self._dialect.delimiter == _ONE_COLUMN and not begins_text:
                return end
            else:
                self._after_gap = True
            line_break = _LINE_BREAK.match(text, end)
            if line_break is None:
                return end
            start = line_break.end()

    def _read_row(self, row: str, start: int) -> None:
        has_key = self._keys.may_be_in(row)
        if has_key and self._dialect.delimiter == "|" and not self._columns:
            self._is_framed = row.lstrip().startswith("|") or self._is_ruled_below(start + len(row))
        cells = self._dialect.cells(row)
        starts = _starts(cells, start)
        if self._is_framed:
            if len(cells) == 1:
                self._after_gap = True
                return
            if not cells[-1].strip():
                cells.pop()
            if not cells[0].strip():
                del cells[0], starts[0]
        keyed = self._keys.columns_in(cells) if has_key else set()
        masked = self._masked_columns(cells) - keyed
        if keyed:
            masked |= self._take_headings(cells, keyed, start, start + len(row))
        if cells and _is_unclosed(cells[-1]):
            masked.add(len(cells) - 1)  # it has swallowed the rows below
        for column in masked:
            if hit := value_of(cells[column], starts[column]):
                self.hits.append(hit)

    def _masked_columns(self, cells: list[str]) -> set[int]:
        if self._after_gap and len(cells) != self._width:
            return set()
        if self._keys.even_rows_only and not 1 < len(cells) == self._width:
            return set()
        self._after_gap = False
        extra = len(cells) - self._width
        if extra == 0 or not self._columns:
            return self._columns
        if extra < 0:
            return {column for column in range(len(cells)) if column in self._columns}
        # A delimiter inside a value has moved the later cells, and there is no telling where.
        return set(range(min(self._columns), max(self._columns) + extra + 1))

    def _take_headings(self, cells: list[str], keyed: set[int], start: int, end: int) -> set[int]:
        """Notes the keys' columns. Where a key may be the label of its row, returns the rest of that."""
        rest = set(range(1, len(cells))) if 0 in keyed else set()
        above = _line_before(self._text, start)
        is_heading = self._is_ruled_below(end)
        if not is_heading and self._is_framed and above.lstrip().startswith("|"):
            return rest  # a row in the body of a Markdown table
        if is_heading or not self._may_be_pair(cells, above):
            rest = set()
        if len(cells) != self._width:
            self._columns = set()
        self._columns |= keyed
        self._width = len(cells)
        self._after_gap = False
        return rest

    def _may_be_pair(self, cells: list[str], above: str) -> bool:
        """Whether a row such as `name,Erika` may be a label with its value."""
        if len(cells) != 2:
            return False
        filled_above = list(filter(has_value, self._dialect.cells(above)))
        is_repeated_heading = self._width == 2 and 0 in self._columns
        return bool(_NO_HEADING.search(cells[1])) or (len(filled_above) == 2 and not is_repeated_heading)

    def _is_ruled_below(self, end: int) -> bool:
        line_break = _LINE_BREAK.match(self._text, end)
        return bool(line_break and _RULED_LINE.match(self._text, line_break.end()))


class DelimitedTables:
    def __init__(self, headings: Headings, *, even_rows_only: bool) -> None:
        self._headings = re2.compile(rf"""(?i)(?:{headings.endings})["'*_` ]*[,;|\t\r\n]""".encode())
        self._is_name = headings.is_name
        self.may_be_in = headings.may_be_in
        self.even_rows_only = even_rows_only

    def columns_in(self, cells: list[str]) -> set[int]:
        return {column for column, cell in enumerate(cells) if self._is_name(heading_of(cell))}

    def find(self, view: View) -> Iterator[Hit]:
        """Raises UnreadableError."""
        text = view.text
        if "\n" not in text and "\r" not in text:
            return
        read_to = dict.fromkeys(_DIALECTS, 0)
        for start, line in self._lines_with_keys(view):
            for dialect in _DIALECTS:
                if start < read_to[dialect] or dialect.delimiter not in line:
                    continue
                if self.columns_in(dialect.cells(line)):
                    table = _Table(text, dialect, self)
                    read_to[dialect] = table.read(start)
                    yield from table.hits

    def _lines_with_keys(self, view: View) -> Iterator[tuple[int, str]]:
        text = view.text
        headings = [heading.start() for heading in islice(self._headings.finditer(view.ascii), _MAX_HEADINGS)]
        if len(headings) == _MAX_HEADINGS:
            raise UnreadableError
        end = 0
        for heading in headings:
            if heading < end:
                continue
            start = _line_start(text, end, heading)
            line = _line_at(text, start)
            end = start + len(line) + 1
            # The view outside has read this table, and with its quotes and escapes in place.
            is_read = view.reads_the_same_outside(start, min(end, len(text)))
            if not is_read and not _CODE.search(line):
                yield start, line
