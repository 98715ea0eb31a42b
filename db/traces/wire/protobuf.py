"""OTLP's binary encoding."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from ...errors import InputError
from ..values import Attributes
from . import framing
from .limits import check_mendable
from .outline import SpanOutline
from .signals import ERROR_CODE, EVENT_NAME, Log, LogDetails, Origin, Resource, Span, SpanDetails

_Field = descriptor_pb2.FieldDescriptorProto

_MALFORMED = "The body is not an OTLP export request in protobuf."
_SMALL_SPAN_BYTES = 4096


@cache
def _with_bytes_for_strings(descriptor: Any) -> type[Message]:
    pool = descriptor_pool.DescriptorPool()

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        copy = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        messages = list(copy.message_type)
        for message in messages:
            messages += message.nested_type
            for field in message.field:
                if field.type == _Field.TYPE_STRING:
                    field.type = _Field.TYPE_BYTES
        pool.Add(copy)

    add(descriptor.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(descriptor.full_name))


def _mend(message: Message, strict: Any) -> None:
    for field, value in message.ListFields():
        original = strict.fields_by_number[field.number]
        if original.message_type:
            for child in [value] if isinstance(value, Message) else value:
                _mend(child, original.message_type)
        elif original.type == _Field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, value.decode(errors="replace").encode())


def _parse[Parsed: Message](message_type: type[Parsed], data: bytes) -> Parsed:
    """Protobuf refuses a whole message for one string that is not UTF-8, so such strings are mended."""
    try:
        framing.check_values(data, message_type.DESCRIPTOR)
        try:
            return message_type.FromString(data)
        except DecodeError:
            check_mendable(len(data))
            lenient = _with_bytes_for_strings(message_type.DESCRIPTOR).FromString(data)
            _mend(lenient, message_type.DESCRIPTOR)
            return message_type.FromString(lenient.SerializeToString())
    except DecodeError:
        raise InputError(_MALFORMED) from None


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case _:
            return kind and getattr(value, kind)


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    attributes = {}
    for pair in pairs:
        value = pair.value
        attributes[pair.key] = value.string_value or value.int_value or _value(value)  # the usual ones first
    return attributes


def _scopes(body: bytes) -> Iterator[tuple[Origin, list[bytes]]]:
    try:
        groups = framing.split(body)
    except DecodeError:
        raise InputError(_MALFORMED) from None
    for group in groups:
        resource = Resource(_attributes(_parse(resource_pb2.Resource, group.head).attributes))
        for scope in group.scopes:
            head = _parse(InstrumentationScope, scope.head)
            yield resource.origin(head.name, head.version), scope.items


def _names(keys: tuple[bytes, ...]) -> frozenset[str]:
    return frozenset([key.decode(errors="replace") for key in keys])


_remembered_names = lru_cache(maxsize=256)(_names)


def _span_details(data: bytes) -> SpanDetails:
    span = _parse(trace_pb2.Span, data)
    events = [(event.name, _attributes(event.attributes)) for event in span.events or ()]
    attributes = _attributes(span.attributes)
    return SpanDetails(attributes, span.dropped_attributes_count > 0, events, span.status.message)


def _span(origin: Origin, data: bytes) -> Span:
    is_small = len(data) <= _SMALL_SPAN_BYTES
    try:
        if not is_small:
            framing.check_values(data, trace_pb2.Span.DESCRIPTOR)
        outline = SpanOutline.FromString(data)
    except DecodeError:
        raise InputError(_MALFORMED) from None
    keys = tuple(outline.attributes.keys[:])
    return Span(
        origin,
        outline.trace_id,
        outline.span_id,
        outline.parent_span_id,
        outline.name.decode(errors="replace"),
        outline.kind,
        outline.start_time_unix_nano,
        outline.end_time_unix_nano,
        outline.status.code == ERROR_CODE,
        _remembered_names(keys) if is_small else _names(keys),
        partial(_span_details, data),
    )


def spans(body: bytes) -> Iterator[Span]:
    for origin, items in _scopes(body):
        for data in items:
            yield _span(origin, data)


def _log_details(record: LogRecord) -> LogDetails:
    return LogDetails(_attributes(record.attributes), _value(record.body))


def _event_name(record: LogRecord) -> str:
    if record.event_name:
        return record.event_name
    for pair in record.attributes:
        if pair.key == EVENT_NAME:
            return pair.value.string_value
    return ""


def logs(body: bytes) -> Iterator[Log]:
    for origin, items in _scopes(body):
        for data in items:
            record = _parse(LogRecord, data)
            time_ns = record.time_unix_nano or record.observed_time_unix_nano
            details = partial(_log_details, record)
            yield Log(origin, record.trace_id, record.span_id, time_ns, _event_name(record), details)
