"""HTML tables, with cells that span, tables inside tables, and end tags that are left out."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

from ..edits import Hit
from ..errors import UnreadableError
from ..views import EDGE, View
from .columns import heading_of, value_of

_TAG = re.compile(
    r"<(?:!--(?>[^-<]++|-(?!->)|<(?!!--))*+-->|(?P<slash>/?)(?P<name>t(?:able|head|body|foot|[rdh]))\b(?P<rest>[^<>]*+)>)",
    re.IGNORECASE,
)
_CELL_TAG = re.compile(r"<[tT][dhDH]\b")
_ANY_TAG = re.compile(r"<[^<>]*+>")
_SPAN = re.compile(r"\b(col|row)span\W{1,4}([0-9]{1,6})", re.IGNORECASE)
_LONGEST_HEADING = 2000  # with its markup
# Past these, a text is withheld, so that the time stays linear.
_MAX_DEPTH = 20
_MAX_SPANNING = 32  # cells that reach into the rows below
_MAX_KEYED_COLUMNS = 32


@dataclass(slots=True)
class _Cell:
    start: int
    end: int
    is_heading: bool
    columns: range
    last_row: int


class _Table:
    def __init__(self, text: str, is_name: Callable[[str], bool], hits: list[Hit]) -> None:
        self._text = text
        self._is_name = is_name
        self._hits = hits
        self._keyed: list[range] = []  # the columns under a key
        self._spanning: list[_Cell] = []  # from the rows above, left to right
        self._row: list[_Cell] = []
        self._row_number = 0
        self._cells_above = 0
        self._open: _Cell | None = None

    def open_cell(self, tag: re.Match[str]) -> None:
        spans = {kind.lower(): max(int(count), 1) for kind, count in _SPAN.findall(tag["rest"])}
        column = self._row[-1].columns.stop if self._row else 0
        for cell in self._spanning:
            if column in cell.columns:
                column = cell.columns.stop
        columns = range(column, column + spans.get("col", 1))
        last_row = self._row_number + spans.get("row", 1) - 1
        self._open = _Cell(tag.end(), tag.end(), tag["name"].lower() == "th", columns, last_row)
        self._row.append(self._open)

    def close_cell(self, end: int) -> None:
        if self._open:
            self._open.end = end
            self._open = None

    def close_row(self) -> None:
        row, self._row = self._row, []
        if not row:
            return
        keyed = []
        for cell in row:
            if self._has_key(cell):
                keyed.append(cell)
            elif self._keyed and self._is_under_key(cell):
                self._mask(cell)
        if keyed and keyed[0] is row[0] and self._has_label(row):
            for cell in row[1:]:
                self._mask(cell)
        else:
            self._keyed += [cell.columns for cell in keyed if cell.columns not in self._keyed]
        self._next_row(row)

    def _next_row(self, row: list[_Cell]) -> None:
        self._cells_above = len(row)
        self._row_number += 1
        spanning = [cell for cell in self._spanning + row if cell.last_row >= self._row_number]
        if len(spanning) > _MAX_SPANNING or len(self._keyed) > _MAX_KEYED_COLUMNS:
            raise UnreadableError
        self._spanning = sorted(spanning, key=lambda cell: cell.columns.start)

    def _has_label(self, row: list[_Cell]) -> bool:
        """Whether the first cell names its row, as in `<th>name</th><td>Erika</td>`."""
        if len(row) < 2 or row[1].is_heading:
            return False
        return row[0].is_heading or len(row) == self._cells_above == 2

    def _has_key(self, cell: _Cell) -> bool:
        if cell.end - cell.start > _LONGEST_HEADING:
            return False
        content = self._text[cell.start : cell.end]
        if "<" in content or "&" in content:
            content = html.unescape(_ANY_TAG.sub("", content))
        return self._is_name(heading_of(" ".join(content.split())))

    def _is_under_key(self, cell: _Cell) -> bool:
        own = cell.columns
        return any(own.start < keyed.stop and keyed.start < own.stop for keyed in self._keyed)

    def _mask(self, cell: _Cell) -> None:
        if hit := value_of(self._text[cell.start : cell.end].partition(EDGE)[0], cell.start):
            self._hits.append(hit)


def has_html_cells(text: str) -> bool:
    return "<" in text and bool(_CELL_TAG.search(text))


def find_in_html_tables(view: View, is_name: Callable[[str], bool]) -> list[Hit]:
    """Raises UnreadableError."""
    text = view.text
    hits: list[Hit] = []
    tables = [_Table(text, is_name, hits)]  # the first is for rows with no table round them
    for tag in _TAG.finditer(text):
        name = (tag["name"] or "").lower()
        if not name:
            continue
        if name == "table" and not tag["slash"]:
            if len(tables) > _MAX_DEPTH:
                raise UnreadableError
            tables.append(_Table(text, is_name, hits))
            continue
        table = tables[-1]
        table.close_cell(tag.start())
        if name not in ("td", "th"):
            table.close_row()
        elif not tag["slash"]:
            table.open_cell(tag)
        if name == "table" and len(tables) > 1:
            tables.pop()
    for table in tables:  # those that are cut off
        table.close_cell(len(text))
        table.close_row()
    return hits
