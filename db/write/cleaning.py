"""Makes a row safe to store: each column is scrubbed, masked and cut as its rule says."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NamedTuple

import msgspec

from ..models import Owned
from ..models.rules import Scrub
from ..models.tables import Table
from ..redaction.credentials import Scrubber, scrub_id, scrub_name
from ..redaction.masking import Masker, parse_rules

HeaderList = list[tuple[str, str]]

MAX_TEXT_BYTES = 1 << 20
CUT_MARK = "…[truncated]"

_NO_RULES = parse_rules("")
_HEADERS = (Scrub.REQUEST_HEADERS, Scrub.RESPONSE_HEADERS)
_CUT_FLAGS = {Scrub.REQUEST_BODY: "request_truncated", Scrub.RESPONSE_BODY: "response_truncated"}


def cut(text: str, mark: str = CUT_MARK) -> str:
    """The same object if the text is within the limit."""
    if len(text) * 4 <= MAX_TEXT_BYTES:
        return text
    data = text.encode()
    if len(data) <= MAX_TEXT_BYTES:
        return text
    return data[: MAX_TEXT_BYTES - len(mark.encode())].decode(errors="ignore") + mark


def clean_prose(text: str) -> str:
    """For a text that stands alone: what `Scrub.PROSE` does in a row."""
    scrubber = Scrubber()
    return cut(scrubber.sweep(scrubber.prose(text)))


def clean_technical(text: str) -> str:
    """For a text that stands alone: what `Scrub.TECHNICAL` does in a row."""
    scrubber = Scrubber()
    return cut(scrubber.sweep(scrubber.text(text)))


class _Plan(NamedTuple):
    """A table's columns, by what is done with them."""

    ids: list[str]
    names: list[str]
    texts: dict[str, Scrub]
    headers: dict[str, Scrub]


@cache
def _plan(table: Table[Any]) -> _Plan:
    plan = _Plan([], [], {}, {})
    for column, rule in table.rules.items():
        if rule.scrub is Scrub.ID:
            plan.ids.append(column)
        elif rule.scrub is Scrub.NAME:
            plan.names.append(column)
        elif rule.scrub in _HEADERS:
            plan.headers[column] = rule.scrub
        elif rule.scrub is not Scrub.COPIED:
            plan.texts[column] = rule.scrub
    return plan


def _rewrite(row: Owned, columns: Collection[str], rewrite: Callable[[str], str]) -> None:
    for column in columns:
        value = getattr(row, column)
        if not value:
            continue
        if isinstance(value, list):
            setattr(row, column, list(map(rewrite, value)))
        else:
            setattr(row, column, rewrite(value))


class _Texts:
    """The long texts and the headers of one row, on their way through the steps."""

    def __init__(self, row: Any, plan: _Plan, scrubber: Scrubber) -> None:
        self._row = row
        self._plan = plan
        self._scrubber = scrubber
        self._headers: dict[str, HeaderList] = {}
        self._texts: dict[str, str] = {}

    def scrub(self) -> None:
        for column in self._plan.headers:
            if sent := getattr(self._row, column):
                self._headers[column] = self._scrubber.headers(msgspec.json.decode(sent, type=HeaderList))
        for column, kind in self._plan.texts.items():
            sent = getattr(self._row, column)
            if not sent:
                continue
            if kind is Scrub.PROSE:
                self._texts[column] = self._scrubber.prose(sent)
            else:
                self._texts[column] = self._scrubber.text(sent)

    def mask(self, masker: Masker) -> None:
        """What is masked in the body also goes from the error and the headers, which may quote it."""
        toolkit = self._row.toolkit
        body = None
        for column in self._columns(Scrub.RESPONSE_BODY):
            body = self._texts[column]
            self._keep_masked(column, masker.mask(body, toolkit))
        for column in self._columns(Scrub.RESPONSE_ERROR):
            self._keep_masked(column, masker.mask_error(self._texts[column], toolkit, body))
        for column, headers in self._headers.items():
            if self._plan.headers[column] is not Scrub.RESPONSE_HEADERS:
                continue
            for index, (name, value) in enumerate(headers):
                headers[index] = name, masker.mask_error(value, toolkit, body) or ""

    def _columns(self, kind: Scrub) -> list[str]:
        """Those of this kind that have a text."""
        return [column for column in self._texts if self._plan.texts[column] is kind]

    def _keep_masked(self, column: str, masked: str | None) -> None:
        if masked is not None:
            self._texts[column] = masked
            return
        del self._texts[column]
        setattr(self._row, column, None)
        if self._plan.texts[column] is Scrub.RESPONSE_BODY:
            self._row.response_withheld = True

    def finish(self) -> None:
        """Removes the secrets that any part showed from all the others, and cuts each part to size."""
        sweep = self._scrubber.sweep
        for column, headers in self._headers.items():
            swept = [(scrub_name(name), cut(sweep(value))) for name, value in headers]
            setattr(self._row, column, msgspec.json.encode(swept).decode())
        for column, text in self._texts.items():
            whole = sweep(text)
            flag = _CUT_FLAGS.get(self._plan.texts[column])
            if flag is None:
                setattr(self._row, column, cut(whole))
                continue
            kept = cut(whole, mark="")  # a body gets a flag in place of the mark
            setattr(self._row, column, kept)
            if kept is not whole:
                setattr(self._row, flag, True)


def clean[Row: Owned](row: Row, masker: Masker = _NO_RULES) -> Row:
    """Changes the row in place. One with a tool's response needs the account's masker."""
    plan = _plan(row.table)
    _rewrite(row, plan.ids, scrub_id)
    _rewrite(row, plan.names, scrub_name)
    scrubber = Scrubber(masker.keep_headers)
    texts = _Texts(row, plan, scrubber)
    texts.scrub()
    if Scrub.RESPONSE_BODY in plan.texts.values():
        texts.mask(masker)  # before the sweep, which could hide a key from the rules
    texts.finish()
    if scrubber.found:
        _rewrite(row, plan.names, scrubber.sweep)
    return row
