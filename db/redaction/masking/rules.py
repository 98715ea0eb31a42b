"""Reads an account's masking rules."""

import re
from functools import partial

from ...errors import InputError
from ...tomlfile import Table, read_toml, sections, text_of
from ..rewriting.stretches import near_changes
from .detectors import DETECTORS
from .masker import Masker, Rule
from .paths import compile_path
from .patterns import Pattern

_KINDS = ("detector", "key", "path", "pattern")
_HEADER_NAME = re.compile(r"[a-z0-9!#$%&'+.^_`|~-]+")
_NEVER_KEPT = frozenset(
    {"authorization", "proxy-authorization", "cookie", "set-cookie", "x-api-key", "api-key"}
)
_MAX_KEY = 128


def _rule_of_kind(kind: str, value: str, toolkit: str | None) -> Rule:
    """Raises ValueError with the reason."""
    if kind == "pattern":
        return Rule(toolkit, search=Pattern(value).find)
    value = value.strip()
    if kind == "path":
        return Rule(toolkit, path=compile_path(value))
    if kind == "key":
        if len(value) > _MAX_KEY or value.startswith(("$.", "$[")):
            raise ValueError(f"it must be one name of up to {_MAX_KEY} characters; a path goes in `path`")
        return Rule(toolkit, key=value)
    if value.lower() not in DETECTORS:
        raise ValueError(f"{value!r} is not one of {', '.join(DETECTORS)}")
    return Rule(toolkit, search=partial(near_changes, DETECTORS[value.lower()]))


def _rule(place: str, table: Table) -> Rule:
    kinds = [kind for kind in _KINDS if kind in table]
    if len(kinds) != 1:
        has = " and ".join(f"`{kind}`" for kind in kinds) or "none"
        raise InputError(f"{place} must have exactly one of {', '.join(_KINDS)}; it has {has}.")
    [kind] = kinds
    value = text_of(table, kind, place)
    toolkit = None
    if "toolkit" in table:
        toolkit = text_of(table, "toolkit", place).strip().casefold()
    try:
        return _rule_of_kind(kind, value, toolkit)
    except ValueError as error:
        raise InputError(f"{place}: `{kind}` is not valid: {error}.") from None


def _keep_headers(names: object) -> frozenset[str]:
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError('`keep_headers` must be a list of names, such as ["X-Shop-Region"].')
    kept = [name.strip().lower() for name in names]
    for name in kept:
        if not _HEADER_NAME.fullmatch(name):
            raise InputError(f"`keep_headers` has {name!r}, which is no header name.")
        if name in _NEVER_KEPT:
            raise InputError(f"`keep_headers` has {name!r}, which carries credentials and is never kept.")
    return frozenset(kept)


def parse_rules(toml_text: str) -> Masker:
    """An empty text has no rules. A mistake raises InputError, which names its place."""
    document = read_toml(toml_text, ("keep_headers", "rule"))
    rules = [_rule(place, table) for place, table in sections(document, "rule", (*_KINDS, "toolkit"))]
    return Masker(rules, _keep_headers(document.get("keep_headers", [])))
