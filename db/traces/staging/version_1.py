"""Reads the traces that Roundlog 0.1 staged. Each stays the one round that it was stored as."""

from collections import defaultdict
from typing import Any

import msgspec
from msgspec.structs import replace

from ...enums import FailureKind, Purpose
from ...models.staging import StagedTrace
from ...models.tables import CALLS, ROUNDS, TOOL_RUNS, VIOLATIONS
from ...write.batch import Batch
from ..assembly.split import as_one_round
from ..facts import (
    Fact,
    Failure,
    Http,
    Kind,
    LogTimes,
    Prompt,
    Removed,
    Request,
    Staged,
    Stated,
    Text,
    Tool,
    Trip,
)
from ..ids import record_id
from .trace import Head, Trace

_KINDS = (Kind.UNSEEN, Kind.PLAIN, Kind.MODEL, Kind.TOOL, Kind.HTTP, Kind.HANDOFF)
_STATED, _PROMPT, _RUN, _GUARDRAIL = range(4)  # where a message was found
_TEXT_MARKS = {"answer": "answer", "reply": "violation_reply"}
_LATEST = 2**63 - 1


class _Bill(Staged):
    provider: str | None = None
    model: str | None = None
    tokens: tuple[int, ...] = ()


class _Bodies(Staged):
    request: str | None = None
    response: str | None = None
    request_truncated: bool = False
    response_truncated: bool = False
    withheld: bool = False


class _Fact(Staged):
    id: int
    parent: int = 0
    start: int = 0
    end: int = 0
    kind: int = 0
    failed: bool = False
    agent: str | None = None
    record: int = 0  # the span that names its call or tool run
    stamp: int = 0
    text_is_in_row: bool = False
    name: str | None = None  # of a tool; an HTTP method
    mark: int = 0  # a digest of the response's id, the tool call's id, or the HTTP request's address
    source: int = 0
    bill: _Bill | None = None
    message_digest: int = 0
    has_prompt: bool = False
    has_output: bool = False
    asked: tuple[str, ...] | None = None
    has_results: bool = False
    result_count: int = 0
    tool_names: tuple[str, ...] = ()
    message: str | None = None
    output: str | None = None
    bodies: _Bodies | None = None
    error: str | None = None
    url: str | None = None
    http_status: int | None = None
    failure: FailureKind | None = None
    cancelled: bool = False
    resent: bool = False
    toolkit: str | None = None
    message_place: int = _PROMPT
    message_ns: int = 0
    internal: bool = False
    nested: bool = False
    purpose: Purpose | None = None
    tripped: tuple[str, ...] | None = None
    is_copy: bool = False
    copied_by: tuple[int, ...] = ()
    erased: bool = False


class _Head(Staged):
    marks: dict[str, tuple[int, str]] = {}  # each with the start of the span that gave it
    message_digest: int = 0
    call_with_message: int = 0
    erased: bool = False
    blocked: bool = False
    violation_id: str | None = None


_decode = msgspec.msgpack.Decoder(tuple[_Head | None, list[_Fact]]).decode


def _in_row(value: str | None) -> Text | None:
    text = Text.of(value)
    return text and Text(text.digest)


def _add_message(fact: Fact, old: _Fact, message: Text | None) -> None:
    if old.message_place == _STATED:
        fact.stated = Stated(message, purpose=old.purpose)
    elif old.message_place == _PROMPT:
        fact.input = message or (Text(old.message_digest) if old.message_digest else None)
    elif message:
        fact.input = message
        fact.kind = Kind.CHAIN if old.message_place == _RUN else Kind.GUARDRAIL


def _add_request(fact: Fact, old: _Fact, call: Any) -> None:
    if old.bill:
        counts = old.bill.tokens if any(old.bill.tokens) else ()
        fact.request = Request(
            old.source,
            old.bill.provider,
            old.bill.model,
            counts,
            response_id=old.mark,
            is_sub_agents=old.nested,
            is_copy=old.is_copy,
            copied_by=old.copied_by,
        )
    if old.has_prompt:
        fact.prompt = Prompt(old.result_count or int(old.has_results), old.tool_names)
    if fact.prompt and old.message_ns:  # later than any log record that is sent again
        times = LogTimes(old.message_ns + 1, _LATEST, _LATEST if old.has_results else 0)
        fact.prompt = replace(fact.prompt, log_times=times)
    if old.has_output:
        stored = _in_row(call.output) if call and old.text_is_in_row else None
        fact.output = stored or Text.of(old.output) or Text(1)


def _add_tool(fact: Fact, old: _Fact, run: Any) -> None:
    bodies = old.bodies or _Bodies()
    fact.input, fact.output = Text.of(bodies.request), Text.of(bodies.response)
    if run and old.text_is_in_row:
        bodies = _Bodies(None, None, run.request_truncated, run.response_truncated, run.response_withheld)
        fact.input, fact.output = _in_row(run.request_body), _in_row(run.response_body)
    fact.tool = Tool(
        old.name or "unnamed",
        call_id=old.mark,
        toolkit=old.toolkit,
        arguments_cut=bodies.request_truncated,
        result_cut=bodies.response_truncated,
        result_withheld=bodies.withheld,
    )


def _fact(old: _Fact, row: Any, message: Text | None) -> Fact:
    fact = Fact(
        old.id,
        old.parent,
        old.start,
        old.end,
        _KINDS[old.kind],
        has_row=old.record == old.id,
        asked=old.asked,
        agent=old.agent,
        http_status=old.http_status,
        internal=old.internal,
        removed=Removed.TEXTS if old.erased else 0,
    )
    if old.failed:
        fact.failure = Failure(old.failure or FailureKind.OTHER, old.cancelled, Text.of(old.error))
    if old.purpose:
        fact.stated = Stated(purpose=old.purpose)
    if old.tripped is not None:
        fact.trip = Trip(old.tripped)
    if fact.kind is Kind.TOOL:
        _add_tool(fact, old, row)
    elif fact.kind is Kind.HTTP:
        fact.http = Http(old.name, Text.of(old.url) or Text(old.mark), old.resent)
    elif fact.kind in (Kind.MODEL, Kind.UNSEEN):
        _add_request(fact, old, row)
    if old.message_digest:
        _add_message(fact, old, message or Text.of(old.message))
    return fact


def _add_head(trace: Trace, old: _Head) -> None:
    facts = list(trace.facts.values())
    by_start = {fact.start: fact for fact in facts}
    for mark, (start, value) in old.marks.items():
        fact = by_start.get(start)
        if mark in _TEXT_MARKS:
            fact = fact or facts[0]
            fact.stated = replace(fact.stated or Stated(), **{_TEXT_MARKS[mark]: Text.of(value)})
        elif fact:
            fact.marks = (fact.marks or {}) | {mark: value}
        else:
            trace.head.marks = (trace.head.marks or {}) | {mark: value}
    for fact in facts:
        if old.erased:
            fact.removed |= Removed.TEXTS | Removed.ROUND_TEXTS
        if fact.trip:
            fact.trip = Trip(fact.trip.reasons, old.violation_id or "")


async def _stored_rows(batch: Batch, key: str, facts: list[_Fact]) -> dict[str, Any]:
    calls = {record_id(key, fact.record) for fact in facts if fact.record and fact.bill}
    runs = {record_id(key, fact.id) for fact in facts if fact.text_is_in_row and not fact.bill}
    return await batch.load(CALLS, calls) | await batch.load(TOOL_RUNS, runs)


async def _stored_message(
    batch: Batch, call: Any, round_id: str | None, violation_id: str | None
) -> str | None:
    messages = [call.input] if call else []
    if round_id:
        rounds = await batch.load(ROUNDS, [round_id])
        messages += [round.visitor_message for round in rounds.values()]
    if violation_id:
        violations = await batch.load(VIOLATIONS, [violation_id])
        messages += [violation.message for violation in violations.values()]
    return next(filter(None, messages), None)


async def _trace(batch: Batch, rows: list[StagedTrace]) -> Trace:
    key, trace_id = rows[0].key, rows[0].trace_id
    decoded = [_decode(row.facts) for row in rows]
    head = decoded[0][0] or _Head()
    old_facts = [fact for _, facts in decoded for fact in facts]
    stored = await _stored_rows(batch, key, old_facts)

    call = stored.get(record_id(key, head.call_with_message))
    message = _in_row(await _stored_message(batch, call, trace_id, head.violation_id))

    facts = []
    for old in old_facts:
        row = stored.get(record_id(key, old.record))
        facts.append(_fact(old, row, message if old.message_digest == head.message_digest else None))
    trace = Trace(key, trace_id, Head(is_one_round=True))
    trace.add_part(as_one_round(facts).parts[0])
    _add_head(trace, head)
    return trace


async def traces_of(batch: Batch, rows: list[StagedTrace]) -> dict[str, Trace]:
    by_key: defaultdict[str, list[StagedTrace]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.part):
        by_key[row.key].append(row)
    return {key: await _trace(batch, its_rows) for key, its_rows in by_key.items()}
