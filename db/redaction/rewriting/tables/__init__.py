"""Finds the cells under a heading, or beside a label, that has a wanted name."""

from ..edits import Hit
from ..views import View
from .columns import Headings
from .delimited import DelimitedTables
from .lists import ListsOfRows
from .markup import find_in_html_tables, has_html_cells

__all__ = ["Headings", "Tables"]


class Tables:
    """With `even_rows_only`, a line is a row only if it has as many cells as the heading, and two or more."""

    def __init__(self, headings: Headings, *, even_rows_only: bool = False) -> None:
        self._headings = headings
        self._lists = ListsOfRows(headings)
        self._delimited = DelimitedTables(headings, even_rows_only=even_rows_only)

    def find(self, view: View) -> list[Hit]:
        """Raises UnreadableError."""
        hits = self._lists.find(view)
        if view.is_json:
            return hits
        hits += self._delimited.find(view)
        if has_html_cells(view.text) and self._headings.may_be_in(view.text):
            hits += find_in_html_tables(view, self._headings.is_name)
        return hits
