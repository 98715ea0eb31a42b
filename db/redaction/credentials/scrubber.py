"""The credentials rule, applied to the parts of one record."""

import re
from collections.abc import Iterator
from functools import partial

import re2

from ..attachments import mark_attachments
from ..rewriting.edits import REDACTED, Finder, Hit, Removed, rewrite, values_in
from ..rewriting.literals import Literals
from ..rewriting.stretches import near_changes
from ..rewriting.views import View
from . import columns, headers, names, shapes, wording

MIN_SWEPT = 12

_USER_PASSWORD = re.compile(r"[^\s:]*+:(?!//)(\S++)")

_SIGNS_OF_SHAPES = [
    shapes.KEYS,
    shapes.SCHEMES,
    shapes.PRIVATE_KEY,
    shapes.WEBHOOK.replace("/", r"\\*/"),
    r':\\*/\\*/[^\s"]*@',
    r"(?i:bearer|basic)[ +]+[\w.~+=|:-]*\\",
]
_ESCAPES_THAT_HIDE_SIGNS = [
    r"\\u00[2-7]|\\x[2-7]|%[2-7][0-9a-fA-F]",
    r"&#|&(?:commat|colon|sol|equals|lowbar|period);",
]

# Most texts hold nothing, and one pass of this tells.
_options = re2.Options()
_options.encoding = re2.Options.Encoding.LATIN1
_signs = re2.Set.SearchSet(_options)
_signs.Add("|".join([names.SIGNS, columns.SIGNS, *_SIGNS_OF_SHAPES, *_ESCAPES_THAT_HIDE_SIGNS]).encode())
_signs.Compile()


def may_hold_credential(text: str) -> bool:
    """A cheap test that is never wrongly false."""
    return bool(_signs.Match(text.encode("ascii", "replace")))


_any_shapes = partial(shapes.find_shapes, unmistakable_only=False)
_unmistakable_shapes = partial(shapes.find_shapes, unmistakable_only=True)


def _find_in_text(view: View) -> Iterator[Hit]:
    yield from names.FIELDS_IN_TEXT.find(view)
    yield from columns.find_in_tables(view)
    yield from near_changes(_any_shapes, view)


def _find_in_prose(view: View) -> Iterator[Hit]:
    yield from names.FIELDS_IN_PROSE.find(view)
    yield from near_changes(_unmistakable_shapes, view)


def _secrets_in(container: str) -> list[str]:
    """Beside its secrets, an object such as `credentials` may hold plain words: a shop's name, a region."""
    named = Removed()
    rewrite(container, _find_in_text, REDACTED, named)
    secrets = list(named.values)
    for value in values_in(container):
        if not wording.is_plain_words(value):
            secrets.append(value)
    return secrets


class Scrubber:
    """Redacts each part of a record, then sweeps what it found out of the other parts."""

    __slots__ = ("_keep_headers", "_literals", "found")

    def __init__(self, keep_headers: frozenset[str] = frozenset()) -> None:
        self._keep_headers = keep_headers
        self._literals: Literals | None = None
        self.found: set[str] = set()

    def headers(self, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        """Every name, and the values of harmless headers only."""
        return [(name, self._header(name.strip().lower(), value)) for name, value in pairs]

    def text(self, text: str) -> str:
        """For what programs wrote: addresses, bodies and errors."""
        return self._redact(text, _find_in_text)

    def prose(self, text: str) -> str:
        """For what people wrote or read: only what can be nothing but a credential goes, and pictures."""
        return self._redact(mark_attachments(text), _find_in_prose)

    def sweep(self, text: str) -> str:
        """Removes the values found so far, however they are escaped."""
        if not self.found or len(text) < MIN_SWEPT:
            return text
        if self._literals is None:
            self._literals = Literals(self.found, MIN_SWEPT)
        if not self._literals.may_be_in(text):
            return text
        return rewrite(text, self._literals.find, REDACTED)

    def _redact(self, text: str, find: Finder) -> str:
        if not may_hold_credential(text):
            return text
        removed = Removed()
        text = rewrite(text, find, REDACTED, removed)
        for value in removed.values:
            self._remember(value)
        for container in removed.containers:
            for value in _secrets_in(container):
                self._remember(value)
        return text

    def _header(self, name: str, value: str) -> str:
        if headers.is_harmless(name) or name in self._keep_headers:
            return self.text(value)
        value = value.strip()
        if len(value) < MIN_SWEPT:
            return REDACTED
        if headers.holds_secret(name, value):
            self._remember(value)
        else:
            self.text(value)  # it may be a URL or JSON with a secret inside
        return REDACTED

    def _remember(self, secret: str) -> None:
        """Notes the secret, and those inside it that an error would quote alone."""
        if len(secret) < MIN_SWEPT:
            return
        token = headers.token_after_scheme(secret) or secret
        parts = [secret, token, shapes.basic_password(token) or "", *headers.secrets_in_cookies(secret)]
        if user_and_password := _USER_PASSWORD.fullmatch(secret):
            parts.append(user_and_password[1])
        self.found.update(part for part in parts if len(part) >= MIN_SWEPT)
        self._literals = None


def scrub(text: str) -> str:
    """The whole rule for a text that stands alone, such as an error or a log line."""
    scrubber = Scrubber()
    return scrubber.sweep(scrubber.text(text))
