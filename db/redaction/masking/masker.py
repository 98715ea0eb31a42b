"""Applies an account's rules to a response, and to the texts that quote it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import filterfalse

from jsonpath_rfc9535 import JSONPathQuery

from ..rewriting.edits import MASKED, Finder, Hit, Removed, rewrite, values_in
from ..rewriting.errors import UnreadableError
from ..rewriting.literals import Literals
from ..rewriting.views import View
from .keys import Keys
from .paths import Paths

_TAG = re.compile(r"<[^<>]*+>")
# A flag or a small number says nothing by itself, and would match status codes and the like.
_MEANINGLESS = re.compile(r"true|false|null|[0-9]{1,3}")


@dataclass(frozen=True)
class Rule:
    """Has one of `key`, `path` and `search`, which is a pattern or a detector."""

    toolkit: str | None
    key: str | None = None
    path: JSONPathQuery | None = None
    search: Finder | None = None


class _Rules:
    """The rules that hold for one toolkit."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        keys = [rule.key for rule in rules if rule.key]
        paths = [rule.path for rule in rules if rule.path]
        self._keys = Keys(keys) if keys else None
        self._paths = Paths(paths) if paths else None
        self._searches = [rule.search for rule in rules if rule.search]

    def find(self, view: View, *, is_body: bool) -> list[Hit]:
        hits: list[Hit] = []
        if self._paths:
            hits += self._paths.find(view, is_body=is_body)
        if self._keys:
            hits += self._keys.find(view)
        if not view.is_json:
            for search in self._searches:
                hits += search(view)
        return hits


class _MaskedBody:
    def __init__(self, body: str, rules: _Rules) -> None:
        self._removed = Removed()
        self.text: str | None = None  # None: withheld
        self.has_unknown_values = False
        try:
            self.text = rewrite(body, partial(rules.find, is_body=True), MASKED, self._removed)
        except UnreadableError:
            self._find_values(body, rules)

    def _find_values(self, body: str, rules: _Rules) -> None:
        """What can be told of a withheld body's values must still leave the error text."""
        try:
            rewrite(body, partial(rules.find, is_body=False), MASKED, self._removed)
        except UnreadableError:
            self.has_unknown_values = True

    @cached_property
    def values(self) -> Literals:
        """What was masked, as another text may quote it."""
        values = set(self._removed.values)
        for container in self._removed.containers:
            values.update(values_in(container))
        for markup in [value for value in values if "<" in value]:
            values.update(map(str.strip, _TAG.split(markup)))
        return Literals(list(filterfalse(_MEANINGLESS.fullmatch, values)), shortest=2)


# A tool run asks about one body many times in a row. One is kept, as bodies can be large.
_masked_body = lru_cache(maxsize=1)(_MaskedBody)


class Masker:
    def __init__(self, rules: Sequence[Rule] = (), keep_headers: frozenset[str] = frozenset()) -> None:
        self.rules = rules
        self.keep_headers = keep_headers
        self._by_toolkit: dict[str | None, _Rules] = {}
        for toolkit in {rule.toolkit for rule in rules}:
            self._by_toolkit[toolkit] = _Rules([rule for rule in rules if rule.toolkit in (None, toolkit)])

    def _rules_for(self, toolkit: str | None) -> _Rules | None:
        if toolkit:
            toolkit = toolkit.strip().casefold()
        return self._by_toolkit.get(toolkit) or self._by_toolkit.get(None)

    def mask(self, body: str, toolkit: str | None) -> str | None:
        """The body with marks in place of what the rules select; None if it must be withheld."""
        rules = self._rules_for(toolkit)
        if rules is None:
            return body
        return _masked_body(body, rules).text

    def mask_error(self, text: str, toolkit: str | None, body: str | None) -> str | None:
        """Masks a text that may quote the response, and removes what was masked in `body` from it."""
        rules = self._rules_for(toolkit)
        if rules is None:
            return text
        masked = _masked_body(body, rules) if body else None
        if masked and masked.has_unknown_values:
            return None

        def find(view: View) -> list[Hit]:
            hits = rules.find(view, is_body=False)
            if masked:
                hits += masked.values.find(view)
            return hits

        try:
            return rewrite(text, find, MASKED)
        except UnreadableError:
            return None
