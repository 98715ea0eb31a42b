"""OTLP's JSON encoding. Its ids are hex, which protobuf's own JSON parser would read as base64."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any

import msgspec
from opentelemetry.proto.trace.v1 import trace_pb2

from ...errors import InputError, TooLargeError
from ...records.parsing import check_body_values, has_too_many_values, storable
from ..values import Attributes
from .limits import ITEM_TOO_COMPLEX, check_groups, check_items, check_mendable
from .signals import ERROR_CODE, EVENT_NAME, Log, LogDetails, Origin, Resource, Span, SpanDetails

_Nanoseconds = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
_MAX_DEPTH = 100  # as in protobuf
_KINDS = dict(trace_pb2.Span.SpanKind.items())
_NULL = msgspec.Raw(b"null")


class _Part(msgspec.Struct, rename="camel", gc=False):
    """Unknown fields are ignored, and null means left out."""


class _Array(_Part):
    values: list[_Value] | None = None


class _Pairs(_Part):
    values: list[_Pair] | None = None


class _Value(_Part):
    string_value: str | None = None
    int_value: int | float | None = None  # JavaScript writes a large whole number as 1e+21
    double_value: float | None = None
    bool_value: bool | None = None
    bytes_value: str | None = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None


class _Pair(_Part):
    key: str | None = None
    value: _Value | None = None


class _Named(_Part):
    name: str | None = None
    attributes: list[_Pair] | None = None


class _ScopeHead(_Part):
    name: str | None = None
    version: str | None = None


class _Status(_Part):
    code: int | str | None = None
    message: str | None = None


class _Span(_Named):
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    kind: int | str | None = None
    start_time_unix_nano: _Nanoseconds | None = None
    end_time_unix_nano: _Nanoseconds | None = None
    dropped_attributes_count: int | None = None
    events: list[_Named] | None = None
    status: _Status | None = None


class _Log(_Named):
    trace_id: str | None = None
    span_id: str | None = None
    time_unix_nano: _Nanoseconds | None = None
    observed_time_unix_nano: _Nanoseconds | None = None
    event_name: str | None = None
    body: _Value | None = None


class _Scope(_Part):
    scope: _ScopeHead | None = None
    spans: list[msgspec.Raw] | None = None
    log_records: list[msgspec.Raw] | None = None


class _Resource(_Part):
    resource: msgspec.Raw = _NULL
    scope_spans: list[_Scope] | None = None
    scope_logs: list[_Scope] | None = None


class _Request(_Part):
    resource_spans: list[_Resource] | None = None
    resource_logs: list[_Resource] | None = None


_requests = msgspec.json.Decoder(_Request, strict=False)
_resources: msgspec.json.Decoder[_Named | None] = msgspec.json.Decoder(_Named | None, strict=False)
_spans = msgspec.json.Decoder(_Span, strict=False)
_logs = msgspec.json.Decoder(_Log, strict=False)


def _parse[Parsed](decoder: msgspec.json.Decoder[Parsed], data: bytes | msgspec.Raw) -> Parsed:
    try:
        try:
            return decoder.decode(data)
        except UnicodeError:
            check_mendable(len(data))
            return decoder.decode(bytes(data).decode(errors="replace"))
    except msgspec.DecodeError as error:
        raise InputError(f"The body is not OTLP JSON: {error}.") from None
    except RecursionError:
        raise InputError("The body is not OTLP JSON: it is nested too deeply.") from None


def _parse_item[Parsed](decoder: msgspec.json.Decoder[Parsed], data: msgspec.Raw) -> Parsed:
    if has_too_many_values(data):
        raise TooLargeError(ITEM_TOO_COMPLEX)
    return _parse(decoder, data)


def _with_quoted_numbers(body: bytes) -> bytes:
    """JSON has no bare NaN or Infinity, but some encoders write them."""
    if b"NaN" not in body and b"Infinity" not in body:
        return body
    for key in (b'"doubleValue":', b'"doubleValue": '):
        for number in (b"NaN", b"Infinity", b"-Infinity"):
            body = body.replace(key + number, b'%s"%s"' % (key, number))
    return body


def _parse_request(body: bytes) -> _Request:
    check_body_values(body)
    return _parse(_requests, storable(_with_quoted_numbers(body)) or b"{}")


def _value(value: _Value | None, depth: int = 0) -> Any:
    if value is None or depth > _MAX_DEPTH:
        return None
    if value.array_value:
        return [_value(item, depth + 1) for item in value.array_value.values or ()]
    if value.kvlist_value:
        return _attributes(value.kvlist_value.values, depth + 1)
    for plain in (value.string_value, value.int_value, value.double_value, value.bool_value):
        if plain is not None:
            return plain
    return value.bytes_value


def _attributes(pairs: list[_Pair] | None, depth: int = 0) -> Attributes:
    return {pair.key or "": _value(pair.value, depth) for pair in pairs or ()}


def _id(digits: str | None) -> bytes:
    try:
        return bytes.fromhex(digits or "")
    except ValueError:
        return b"?"  # no id has this length


def _scopes(groups: list[_Resource] | None) -> Iterator[tuple[Origin, _Scope]]:
    check_groups(len(groups or ()))
    scope_count = item_count = 0
    for group in groups or ():
        head = _parse_item(_resources, group.resource) or _Named()
        resource = Resource(_attributes(head.attributes))
        for scope in (group.scope_spans or []) + (group.scope_logs or []):
            scope_count += 1
            item_count += len(scope.spans or ()) + len(scope.log_records or ())
            check_groups(scope_count)
            check_items(item_count)
            named = scope.scope or _ScopeHead()
            yield resource.origin(named.name or "", named.version or ""), scope


def _kind(sent: int | str | None) -> int:
    if isinstance(sent, str):
        return _KINDS.get(sent, 0)
    return sent or 0


def _span_details(span: _Span) -> SpanDetails:
    events = [(event.name or "", _attributes(event.attributes)) for event in span.events or ()]
    status_message = (span.status or _Status()).message or ""
    return SpanDetails(
        _attributes(span.attributes), bool(span.dropped_attributes_count), events, status_message
    )


def spans(body: bytes) -> Iterator[Span]:
    for origin, scope in _scopes(_parse_request(body).resource_spans):
        for data in scope.spans or ():
            span = _parse_item(_spans, data)
            yield Span(
                origin,
                _id(span.trace_id),
                _id(span.span_id),
                _id(span.parent_span_id),
                span.name or "",
                _kind(span.kind),
                span.start_time_unix_nano or 0,
                span.end_time_unix_nano or 0,
                span.status is not None and span.status.code in (ERROR_CODE, "STATUS_CODE_ERROR"),
                frozenset([pair.key or "" for pair in span.attributes or ()]),
                partial(_span_details, span),
            )


def _log_details(record: _Log) -> LogDetails:
    return LogDetails(_attributes(record.attributes), _value(record.body))


def _event_name(record: _Log) -> str:
    if record.event_name:
        return record.event_name
    for pair in record.attributes or ():
        if pair.key == EVENT_NAME and pair.value:
            return pair.value.string_value or ""
    return ""


def logs(body: bytes) -> Iterator[Log]:
    for origin, scope in _scopes(_parse_request(body).resource_logs):
        for data in scope.log_records or ():
            record = _parse_item(_logs, data)
            time_ns = record.time_unix_nano or record.observed_time_unix_nano or 0
            details = partial(_log_details, record)
            yield Log(
                origin, _id(record.trace_id), _id(record.span_id), time_ns, _event_name(record), details
            )
