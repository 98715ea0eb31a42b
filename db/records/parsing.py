"""Bytes into typed records. A bad record is rejected alone, with its field named."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import msgspec

from ..errors import InputError, TooLargeError
from ..redaction.credentials import scrub
from . import format as records
from .format import AnyRecord
from .values import MAX_NAME, Id

MAX_RECORDS = 10_000
MAX_BODY_BYTES = 32 << 20
# A value of two bytes can take a hundred in memory, so values are counted before they are parsed.
MAX_BODY_VALUES = 2_000_000
MAX_ITEM_VALUES = 1_000_000  # in a record, a span or a log record, which is parsed whole
BODY_TOO_COMPLEX = f"A request can hold {MAX_BODY_VALUES:,} values at most; send smaller batches."

_BOM = b"\xef\xbb\xbf"
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'",[{'))
_CHUNK = 1 << 18

_NUL_OR_SURROGATE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
# An escaped backslash and a whole surrogate pair are matched too, so that they are passed over.
_ESCAPES = re.compile(
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})|\\u(?:0000|[dD][89a-fA-F][0-9a-fA-F]{2})"
)


def storable(json: bytes) -> bytes:
    """The JSON without a byte order mark, and with U+FFFD for each NUL and lone surrogate."""
    json = json.removeprefix(_BOM)
    if not _NUL_OR_SURROGATE.search(json):
        return json
    mended = bytearray(json)  # `sub` would keep an object for every match
    for match in _ESCAPES.finditer(json):
        if not match[1]:
            mended[match.start() : match.end()] = rb"\ufffd"
    return bytes(mended)


def _count_values(json: bytes) -> int:
    """A value follows each comma and opening bracket that is outside a string."""
    marks = json.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _ALL_BUT_MARKS)
    count = quotes = 0
    for start in range(0, len(marks), _CHUNK):
        between_quotes = marks[start : start + _CHUNK].split(b'"')
        outside_strings = between_quotes[quotes % 2 :: 2]
        count += sum(map(len, outside_strings))
        quotes += len(between_quotes) - 1
    return count


def has_too_many_values(json: str | bytes | msgspec.Raw, most: int = MAX_ITEM_VALUES) -> bool:
    """Whether parsing this JSON would take too much memory."""
    if len(json) <= 2 * most:
        return False
    data = json.encode(errors="replace") if isinstance(json, str) else bytes(json)
    with_those_in_strings = data.count(b",") + data.count(b"[") + data.count(b"{")
    return with_those_in_strings > most and _count_values(data) > most


def check_body_values(body: bytes) -> None:
    if has_too_many_values(body, MAX_BODY_VALUES):
        raise TooLargeError(BODY_TOO_COMPLEX)


def _to_id(_: type, value: object) -> Id:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise TypeError("Expected a string or a number")
    text = Id(value)
    if not 0 < len(text) <= MAX_NAME:
        raise ValueError(f"Expected 1 to {MAX_NAME} characters")
    return text


class _Envelope(msgspec.Struct):
    records: list[msgspec.Raw]


_envelopes = msgspec.json.Decoder(_Envelope)
_records: msgspec.json.Decoder[AnyRecord] = msgspec.json.Decoder(AnyRecord, dec_hook=_to_id)
_values = msgspec.json.Decoder(float_hook=msgspec.Raw)
_canonical = msgspec.json.Encoder(enc_hook=str, order="deterministic")


def _check_count(count: int) -> None:
    if count > MAX_RECORDS:
        raise TooLargeError(f"A request can hold {MAX_RECORDS:,} records at most.")


def split_json(body: bytes) -> Sequence[msgspec.Raw]:
    check_body_values(body)
    try:
        items = _envelopes.decode(storable(body)).records
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f'The body must be {{"records": [...]}}, or JSON Lines sent as application/x-ndjson: {error}.'
        ) from None
    _check_count(len(items))
    return items


def split_lines(body: bytes) -> Sequence[bytes]:
    check_body_values(body)
    lines = []
    for match in re.finditer(rb"\S[^\r\n]*", storable(body)):
        lines.append(match[0].removeprefix(_BOM))  # files that were joined each bring their mark
        _check_count(len(lines))
    return lines


def _with_decoded(part: Any, field: str) -> Any:
    """A copy with a value in place of the field's raw JSON."""
    if part is None:
        return None
    value = _values.decode(getattr(part, field))
    return msgspec.structs.replace(part, **{field: value})


def _digest(record: AnyRecord) -> int:
    """Equal for records that say the same, however their JSON is spaced, ordered or escaped."""
    if isinstance(record, records.JobEvent):
        record = _with_decoded(record, "data")
    elif isinstance(record, records.ToolRun):
        request, response = _with_decoded(record.request, "body"), _with_decoded(record.response, "body")
        record = msgspec.structs.replace(record, request=request, response=response)
    return int.from_bytes(blake2b(_canonical.encode(record), digest_size=8).digest(), signed=True)


def parse_record(json: bytes | msgspec.Raw) -> tuple[AnyRecord, int]:
    """The record and its digest."""
    if has_too_many_values(json):
        raise InputError(
            f"The record has more than {MAX_ITEM_VALUES:,} values; send a large `body` as a string"
        )
    try:
        record = _records.decode(json)
        return record, _digest(record)
    except msgspec.DecodeError as error:
        raise InputError(scrub(str(error))[:500]) from None
    except UnicodeError:
        raise InputError("The record is not UTF-8 text") from None
    except RecursionError:
        raise InputError("`body` or `data` is nested too deeply; send it as a string") from None
