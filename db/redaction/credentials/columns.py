"""Secrets in a table's columns."""

import re

from ..rewriting.edits import Hit
from ..rewriting.errors import UnreadableError
from ..rewriting.tables import Headings, Tables
from ..rewriting.views import View
from . import names, wording

# Fewer names than those of fields, since a column named `key` or `token` mostly holds no secret.
_ENDINGS = (
    r"(?:passw(?:or[dt]|d)(?:[_-]?hash)?|passphrase|secret|(?:api|access|secret|private)[ _-]?key"
    r"|(?:api|access|refresh|auth|session)[ _-]?token)\b"
)
SIGNS = rf"""(?i:{_ENDINGS}(?:[*_` ]|\\+[trn])*[\\"',;|<\t\r\n])"""  # in RE2's syntax

_ENDING = re.compile(_ENDINGS, re.IGNORECASE)
_HEADING = re.compile(rf"(?:[\w.-]{{0,64}}|client ){_ENDINGS}", re.IGNORECASE)
_ONE_WORD = re.compile(r"\S+")


def _is_name(heading: str) -> bool:
    return bool(_HEADING.fullmatch(heading)) and names.is_name_of_secret(heading)


def _may_be_in(text: str) -> bool:
    return bool(_ENDING.search(text))


_TABLES = Tables(Headings(_ENDINGS, _is_name, _may_be_in), even_rows_only=True)


def _is_secret(cell: str) -> bool:
    """Text can look like a table by chance, so words stay."""
    return bool(_ONE_WORD.fullmatch(cell)) and not wording.is_plain_words(cell)


def find_in_tables(view: View) -> list[Hit]:
    try:
        cells = _TABLES.find(view)
    except UnreadableError:
        return []  # only masking withholds a text
    return [cell for cell in cells if _is_secret(view.text[cell.start : cell.end])]
