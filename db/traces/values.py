"""Attribute values, which can be anything, as the few types that are kept."""

import json
import re
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec
from pydantic_core import from_json

from ..records.parsing import has_too_many_values, storable
from ..records.values import MAX_NAME, MAX_TOKENS

Attributes = dict[str, Any]

_MAX_CACHED = 1024  # sets of names
_MAX_CACHED_CHARACTERS = 8192  # in one of them
_MAX_CACHED_KEYS = 20_000

_INDEX = re.compile(r"\.([0-9]{1,9})\.")
_JSON_START = re.compile(r'\s*(?:\[\s*)*\{\s*"')
_decoder = msgspec.json.Decoder(float_hook=msgspec.Raw)  # keeps every digit


def parsed(value: Any) -> Any:
    """The structure in a JSON string; None if it is not JSON. Other values are structured already."""
    if not isinstance(value, str):
        return value
    if has_too_many_values(value):
        return None
    try:
        return _decoder.decode(value)
    except msgspec.DecodeError, RecursionError:
        try:  # NaN and lone surrogates, which encoders write though JSON has neither
            return json.loads(storable(value.encode()))
        except ValueError, RecursionError:
            return None


def is_cut(value: Any) -> bool:
    """Whether it is JSON that has lost its end, as to an SDK's limit on the length of attributes."""
    if not isinstance(value, str) or not _JSON_START.match(value):
        return False
    return not value.rstrip().endswith(("}", "]"))


def what_is_left(value: str) -> Any:
    """The structure in the start of a JSON text. A string that was cut is kept as far as it goes."""
    if not _JSON_START.match(value) or has_too_many_values(value):
        return None
    try:
        return from_json(value, allow_partial="trailing-strings")
    except ValueError:
        return None


def unquoted(value: Any) -> Any:
    """Some libraries write every value as JSON, a string too."""
    if isinstance(value, str) and value.startswith('"'):
        inner = parsed(value)
        if isinstance(inner, str):
            return inner
    return value


def mapping(value: Any) -> Attributes:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Attributes]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def first(attributes: Attributes, keys: Iterable[str]) -> Any:
    """The first of several spellings that has a value."""
    for key in keys:
        if attributes.get(key):
            return attributes[key]
    return None


def text(value: Any) -> str | None:
    """A string as it is, NUL aside, and a structure as JSON."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    return None if value is None else msgspec.json.encode(value).decode()


def name(value: Any) -> str | None:
    """An id or a name; a number is taken as its digits."""
    if value is None:
        return None
    if isinstance(value, str):
        return value[:MAX_NAME].replace("\0", "\ufffd") or None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value)[:MAX_NAME] if type(value) is int else None


def count(value: Any, most: int = MAX_TOKENS) -> int:
    """Zero for what cannot be a count."""
    if type(value) is int:
        return value if 0 < value <= most else 0
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return count(int(value), most)
    return int(value) if isinstance(value, float) and 0 < value <= most else 0


def number(value: Any) -> Decimal | None:
    """None for what cannot be a cost or a time."""
    if isinstance(value, msgspec.Raw):
        value = bytes(value).decode()
    if not isinstance(value, int | float | str):
        return None
    try:
        amount = Decimal(str(value)[:64])
    except InvalidOperation:
        return None
    return amount if amount.is_finite() and 0 < amount <= MAX_TOKENS else None


def flag(value: Any) -> bool:
    return value is True or (bool(value) and str(value).lower() in ("true", "1"))


def cached_by_names[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """For a function whose first argument is the names of a span's attributes. Huge ones are not kept."""
    results: dict[tuple[Any, ...], Result] = {}

    def cached(*arguments: Any) -> Result:
        result = results.get(arguments)
        if result is None:
            result = function(*arguments)
            if len(results) >= _MAX_CACHED:
                results.clear()
            if sum(map(len, arguments[0])) <= _MAX_CACHED_CHARACTERS:
                results[arguments] = result
        return result

    return cached


class _Splits(dict[str, tuple[str, int, str] | None]):
    """Remembers where keys have their first index, since the same few keys come again and again."""

    def __missing__(self, key: str) -> tuple[str, int, str] | None:
        if len(key) > MAX_NAME:
            return None
        if len(self) > _MAX_CACHED_KEYS:
            self.clear()
        found = _INDEX.search(key)
        split = None
        if found:
            prefix, rest = key[: found.start(1)], key[found.end() :]
            split = (prefix, int(found[1]), rest)
        self[key] = split
        return split


_splits = _Splits()


def unflattened(attributes: Attributes) -> dict[str, list[Attributes]]:
    """The lists that were flattened into keys such as `messages.0.role`, by prefix: `messages.`."""
    lists: dict[str, dict[int, Attributes]] = {}
    for key in filter(_splits.__getitem__, attributes):
        prefix, index, rest = _splits[key] or ("", 0, "")
        lists.setdefault(prefix, {}).setdefault(index, {})[rest] = attributes[key]
    in_order = {}
    for prefix, items in lists.items():
        in_order[prefix] = [items[index] for index in sorted(items)]
    return in_order
