"""Turns spans into facts. Nothing raw gets past this module and `events`."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from ..enums import FinishReason, Purpose, Status
from ..models.tables import TOOL_RUNS
from ..records.rows import failure_kind, tool_run_row
from ..records.values import MAX_NAME
from ..redaction.masking import Masker
from ..write.cleaning import CUT_MARK, clean_prose, clean_technical
from . import events
from .arrivals import BAD_IDS, SPAN_ID_BYTES, Arrival, Arrivals, clean_marks
from .bills import clean_name, staged_request
from .dialects import Dialect, dialect_of, has_no_real_parent, marks
from .dialects.content import templates
from .dialects.content.errors import Error, finish_reason, finish_word, has_exception
from .dialects.reading import ModelRequest, Reading, ToolCall
from .facts import ROUND, RUNS, VISITOR, Fact, Failure, Http, Kind, Stated, Text, Tool, Trip, digest
from .sources import CUT_OFF, NOT_UNDERSTOOD
from .values import cached_by_names, count, first, flag, is_cut, name, text
from .wire.signals import CLIENT_KIND, CONSUMER_KIND, Span

_SERVER_KIND = 2
_MAX_SHAPES = 16
_HTTP_METHOD = ("http.request.method", "http.method")
_HTTP_STATUS = ("http.response.status_code", "http.status_code")
_TURN = re.compile(r"(?:^|[\W_])(?:turn|message|utterance)[\W_]*\d*\Z", re.IGNORECASE)
_BEDROCK_GUARDRAIL = "guardrail_intervened"


class _Shape(NamedTuple):
    """What follows from the names of a span's attributes, before any of their values is decoded."""

    dialect: Dialect | None
    mark_keys: list[tuple[str, str]]
    is_http: bool
    has_own_attributes: bool
    is_plain: bool  # it has none of these


@cached_by_names
def _shape(names: frozenset[str], scope: str) -> _Shape:
    dialect = dialect_of(scope, names)
    mark_keys = marks.keys_in(names)
    is_http = not names.isdisjoint(_HTTP_METHOD)
    has_own_attributes = any(key.startswith("roundlog.") for key in names)
    is_plain = not (dialect or mark_keys or is_http or has_own_attributes)
    return _Shape(dialect, mark_keys, is_http, has_own_attributes, is_plain)


def _turn_name(span_name: str) -> int:
    return digest(span_name.rstrip("0123456789"))


@lru_cache(maxsize=4096)
def _run_by_name(span_name: str, span_kind: int) -> tuple[Kind, int]:
    """The kind and the name of a span that no library has marked."""
    if span_kind == _SERVER_KIND and span_name.startswith("POST"):
        return Kind.POST, 0
    if span_kind == CONSUMER_KIND or _TURN.search(span_name):
        return Kind.TURN, _turn_name(span_name)
    return Kind.PLAIN, 0


def _http_status(span: Span) -> int | None:
    return count(first(span.attributes, _HTTP_STATUS), 999) or None


def _error_of(span: Span, reading: Reading) -> Error | None:
    if span.failed:
        error = Error.of(span)
        error.message = error.message or (reading.error.message if reading.error else "")
        return error
    if reading.kind is Kind.MODEL and reading.request:
        stopped_by = finish_reason(reading.request.finish_reason)
        if has_exception(span) or stopped_by is FinishReason.ERROR:
            return Error.of(span)
    if reading.kind in (Kind.MODEL, Kind.TOOL) and span.attributes.get("error.type"):
        return Error.of(span)
    return reading.error


def _failure(error: Error, clean_text: str | None = None, http_status: int | None = None) -> Failure:
    return Failure(
        failure_kind(http_status, error.summary), error.is_cancellation, Text.of(clean_text or None)
    )


def _trip(reasons: Any) -> Trip:
    if not isinstance(reasons, list):
        reasons = [reasons]
    return Trip(tuple(filter(None, map(clean_name, reasons))))


def _add_http(fact: Fact, span: Span) -> None:
    """Only the error's type is kept: its text may quote a response, and the toolkit is not known yet."""
    attributes = span.attributes
    method = clean_name(first(attributes, _HTTP_METHOD))
    sent_url = text(first(attributes, ("url.full", "http.url")))
    url = sent_url and clean_technical(sent_url)
    resent = first(attributes, ("http.request.resend_count", "http.resend_count"))
    fact.kind = Kind.HTTP
    fact.http = Http(method, Text.of(url), bool(resent))
    fact.http_status = _http_status(span)
    if span.failed or (fact.http_status or 0) >= 400 or attributes.get("error.type"):
        error = Error.of(span)
        summary = f"HTTP {fact.http_status}" if fact.http_status else clean_name(error.type)
        fact.failure = _failure(error, summary, fact.http_status)


class Extractor:
    """Of one request."""

    def __init__(self, masker: Masker, arrivals: Arrivals) -> None:
        self._masker = masker
        self._arrivals = arrivals
        self._cleaned: dict[str, Text] = {}  # every call of a round repeats the message
        self._shapes: dict[frozenset[str], _Shape] = {}  # of the scope that is being read

    def prose(self, sent: Any) -> Text | None:
        raw = text(sent)
        if not raw:
            return None
        if raw not in self._cleaned:
            clean = clean_prose(raw)
            self._cleaned[raw] = Text(digest(clean), clean)
        return self._cleaned[raw]

    def add(self, span: Span) -> None:
        arrivals = self._arrivals
        if span.origin is not arrivals.origin:
            arrivals.start_reading(span.origin)
            self._shapes.clear()
        id = int.from_bytes(span.id)
        parent = int.from_bytes(span.parent_id)
        has_good_ids = id and len(span.id) == SPAN_ID_BYTES and len(span.parent_id) in (0, SPAN_ID_BYTES)
        arrival = arrivals.of(span.trace_id) if has_good_ids else None
        if not arrival:
            arrivals.reject(BAD_IDS)
            return
        if not span.start_ns:
            arrivals.reject("a span needs a start time")
            return
        if parent:
            parent ^= arrival.mask
        fact = Fact(id ^ arrival.mask, parent, span.start_ns // 1000, span.end_ns // 1000)
        if fact.end < fact.start:
            fact.end = fact.start
        fact.sender = arrivals.sender
        shape = self._shapes.get(span.attribute_names) or self._shape_of(span)
        if span.failed or not shape.is_plain:
            try:
                self._read(fact, span, shape, arrival)
            except RecursionError:
                arrivals.reject("JSON in an attribute is nested too deeply")
                return
        if fact.request:
            arrival.assistants_marks = arrivals.resource_marks
        elif fact.kind is Kind.PLAIN:
            fact.kind, fact.name = _run_by_name(span.name[:MAX_NAME], span.kind)
        arrival.facts.append(fact)

    def _shape_of(self, span: Span) -> _Shape:
        if len(self._shapes) >= _MAX_SHAPES:
            self._shapes.clear()
        shape = _shape(span.attribute_names, span.origin.scope[:MAX_NAME])
        self._shapes[span.attribute_names] = shape
        return shape

    def _read(self, fact: Fact, span: Span, shape: _Shape, arrival: Arrival) -> None:
        if shape.dialect or span.failed:
            self._add_reading(fact, span, shape.dialect(span) if shape.dialect else Reading())
        if shape.mark_keys:
            self._add_marks(fact, span, shape, arrival)
        if shape.has_own_attributes:
            self._add_own_attributes(fact, span)
        if (shape.dialect or shape.mark_keys or shape.has_own_attributes) and span.events:
            events.add_span_events(fact, span, self.prose)
        if fact.kind is not Kind.PLAIN:
            return
        if shape.is_http and span.kind == CLIENT_KIND:
            _add_http(fact, span)
        elif fact.stated_message:
            fact.kind, fact.name = Kind.TURN, _turn_name(span.name)

    @staticmethod
    def _add_marks(fact: Fact, span: Span, shape: _Shape, arrival: Arrival) -> None:
        fact.marks = clean_marks(marks.marks_in(span.attributes, shape.mark_keys)) or None
        if fact.marks and VISITOR in fact.marks:
            fact.visitor = digest(arrival.key + fact.marks[VISITOR])
        if fact.marks and ROUND in fact.marks:
            fact.round = digest(arrival.key + fact.marks[ROUND])

    def _add_own_attributes(self, fact: Fact, span: Span) -> None:
        attributes = span.attributes
        fact.internal = fact.internal or flag(attributes.get("roundlog.internal"))
        stated = Stated(
            message=self.prose(attributes.get("roundlog.visitor_message")),
            answer=self.prose(attributes.get("roundlog.answer")),
            violation_reply=self.prose(attributes.get("roundlog.violation.reply")),
            purpose=Purpose.__members__.get(str(attributes.get("roundlog.purpose")).upper()),
        )
        if stated != Stated():
            fact.stated = stated
        if reasons := attributes.get("roundlog.violation.reasons"):
            fact.trip = _trip(reasons)

    def _add_reading(self, fact: Fact, span: Span, reading: Reading) -> None:
        fact.kind = reading.kind
        fact.agent = clean_name(reading.agent)
        fact.internal = reading.internal
        error = _error_of(span, reading)
        if error and error.is_failure:
            fact.failure = _failure(error)

        if reading.tool:
            self._add_tool(fact, span, reading.tool, error)
        elif reading.request:
            self._add_request(fact, span, reading.request, error)
        if reading.kind not in (Kind.MODEL, Kind.TOOL):
            self._add_run(fact, span, reading, error)

        if not reading.understood:
            fact.problems |= NOT_UNDERSTOOD
        if fact.kind is not Kind.PLAIN and (span.lost_attributes or self._is_cut(fact, span)):
            fact.problems |= CUT_OFF

    @staticmethod
    def _is_cut(fact: Fact, span: Span) -> bool:
        if fact.tool:
            return fact.tool.arguments_cut or fact.tool.result_cut
        for kept in (fact.input, fact.output):
            if kept and kept.value and kept.value.endswith(CUT_MARK):
                return True
        return not fact.input and any(map(is_cut, span.attributes.values()))

    def _add_run(self, fact: Fact, span: Span, reading: Reading, error: Error | None) -> None:
        fact.input = self.prose(reading.message)
        fact.output = self.prose(reading.answer)
        fact.filler = reading.filler
        if fact.kind in RUNS and not reading.anonymous:
            fact.name = digest(fact.agent or span.name)
        if not error:
            return
        reasons = error.tripped(span.name if fact.kind is Kind.GUARDRAIL else None)
        if reasons is not None:
            fact.trip = _trip(reasons)

    def _add_request(self, fact: Fact, span: Span, read: ModelRequest, error: Error | None) -> None:
        if has_no_real_parent(span):
            fact.parent = 0
        fact.request = staged_request(read, span.origin.source, failed=bool(fact.failure))
        fact.http_status = _http_status(span)
        events.add_content(fact, read.prompt, read.reply, self.prose)
        if fact.asked is None and fact.request.finish_reason is FinishReason.TOOL_USE and not fact.output:
            fact.asked = ()
        if read.finish_reason and finish_word(read.finish_reason) == _BEDROCK_GUARDRAIL:
            fact.trip = _trip(_BEDROCK_GUARDRAIL)
        if not (error and fact.failure):
            return
        fact.http_status = fact.http_status or error.http_status
        fact.failure = _failure(error, clean_technical(error.message or error.type))
        if error.is_content_filter:
            fact.request = msgspec.structs.replace(fact.request, finish_reason=FinishReason.CONTENT_FILTER)

    def _add_tool(self, fact: Fact, span: Span, call: ToolCall, error: Error | None) -> None:
        tool_name = name(call.name) or "unnamed"
        if templates.is_output_tool(tool_name):  # it gives the answer, and calls no API
            fact.kind = Kind.PLAIN
            return
        arguments, result = text(call.arguments), text(call.result)
        run = TOOL_RUNS.row(
            tool_name=tool_name,
            toolkit=name(
                span.attributes.get("roundlog.toolkit") or span.origin.resource.get("roundlog.toolkit")
            ),
            status=Status.SUCCEEDED,
            request_body=arguments,
            response_body=result,
            error_text=text(error.message or error.type) if error else None,
        )
        run = tool_run_row(run, self._masker)
        fact.input = Text.of(run.request_body)
        fact.output = Text.of(run.response_body)
        if error and fact.failure:
            fact.failure = _failure(error, run.error_text)
        fact.tool = Tool(
            run.tool_name,
            call_id=digest(name(call.id)),
            raw_result=digest(result) if run.response_body != result else 0,
            toolkit=run.toolkit,
            arguments_cut=run.request_truncated or is_cut(arguments),
            result_cut=run.response_truncated or is_cut(result),
            result_withheld=run.response_withheld,
            paused=bool(error and error.is_pause),
        )
