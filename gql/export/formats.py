"""Rows as JSON Lines, and as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from .query import Column

Rows = Sequence[dict[str, Any]]

BROKEN_OFF = "The export broke off here and is incomplete."

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")  # how a text starts that a spreadsheet would run


class JsonLines:
    media_type = "application/x-ndjson"

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns

    def head(self) -> bytes:
        return b""

    def rows(self, rows: Rows) -> bytes:
        return msgspec.json.Encoder().encode_lines(rows)

    def broken_off(self) -> bytes:
        return self.rows([{"error": BROKEN_OFF}])


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, list | bool):
        return msgspec.json.encode(value).decode()
    return value


def _values(rows: Rows, column: Column) -> Sequence[Any]:
    """One for each row. Below an object that is null, all is null."""
    values: Sequence[Any] = rows
    for name in column:
        values = [None if value is None else value[name] for value in values]
    return values


class Csv(JsonLines):
    media_type = "text/csv; charset=utf-8"

    def _write(self, rows: Iterable[Iterable[Any]]) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return text.getvalue().encode()

    def head(self) -> bytes:
        """Without the byte order mark, Excel reads the file in a legacy encoding."""
        return "\ufeff".encode() + self._write([map(".".join, self.columns)])

    def rows(self, rows: Rows) -> bytes:
        columns = [map(_cell, _values(rows, column)) for column in self.columns]
        return self._write(zip(*columns, strict=True))

    def broken_off(self) -> bytes:
        return self._write([[BROKEN_OFF]])


FORMATS = {"csv": Csv, "jsonl": JsonLines}
