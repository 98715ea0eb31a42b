"""The rows of an assembled round. Their texts are clean already."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from .. import labels, models
from ..enums import FinishReason, Purpose, Status
from ..models.tables import CALLS, FEEDBACKS, ROUNDS, TOOL_RUNS, VIOLATIONS
from ..pricing import Bill
from ..records.attempts import keep_prices, priced_attempt
from ..records.prepare import Preparer
from ..records.rows import call_row, endpoint_of
from .assembly.attempts import Attempt
from .assembly.calls import Call
from .assembly.rounds import Round, status_of
from .assembly.tools import ToolCall
from .assembly.twins import request_of
from .bills import bill_of
from .facts import CONVERSATION, JOB, LABEL, POLICY, VISITOR, WIDGET, Fact, Marks, in_order, value_of

QUIET = timedelta(minutes=10)  # after which members read a call whose place is still unknown

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def moment(microseconds: int) -> datetime:
    return _EPOCH + timedelta(0, 0, microseconds)


def _milliseconds(fact: Fact) -> int:
    return round((fact.end - fact.start) / 1000)


def _held_until() -> datetime:
    """On a full minute, so that the next span seldom changes the row."""
    return (datetime.now(UTC) + QUIET + timedelta(minutes=1)).replace(second=0, microsecond=0)


def _finish_reason(attempt: Attempt, stated: FinishReason | None, call: Call) -> FinishReason | None:
    if attempt.lead.failure:
        if stated is FinishReason.CONTENT_FILTER or attempt.lead.failure.cancelled:
            return stated
        return FinishReason.ERROR
    asks_for_tool = call.asked is not None and call.purpose is not Purpose.ANSWER
    if asks_for_tool and stated in (None, FinishReason.STOP):  # some providers have no word for it
        return FinishReason.TOOL_USE
    return stated


def _error_text(attempt: Attempt, model: str | None) -> str | None:
    """A span around several fallbacks may have the error of another model."""
    same_model_first = sorted(attempt.facts, key=lambda fact: request_of(fact).model != model)
    for fact in same_model_first:
        if fact.error_text:
            return fact.error_text
    return None


class CallRows(NamedTuple):
    call: models.Call
    attempts: list[models.Attempt]


class _Try(NamedTuple):
    """The latest request of a tool to one address."""

    span: Fact
    first: int  # the span of the request that it repeats, or its own
    retry_count: int


class RoundRows(msgspec.Struct):
    preparer: Preparer
    round: Round
    round_id: str | None  # none for a job's work and for a blocked message
    marks: Marks
    erased: bool
    id_of: Callable[[int], str]  # the record that a span stands for

    def _attempt(self, bill: Bill, start: int, end: int, status: Status) -> models.Attempt:
        return priced_attempt(
            self.preparer.pricer,
            bill,
            account_id=self.preparer.account_id,
            status=status,
            started_at=moment(start),
            ended_at=moment(end),
        )

    def _exchanges(self, attempt: Attempt) -> list[Fact]:
        found = self.round.exchanges
        if not found:
            return []
        return sorted((span for fact in attempt.facts for span in found.get(fact.id, ())), key=in_order)

    def _attempts(self, attempt: Attempt, call: Call) -> Iterator[models.Attempt]:
        """One, unless HTTP spans show that the provider's SDK tried again by itself."""
        request = attempt.billed()
        exchanges = self._exchanges(attempt)
        start = attempt.start
        for span in exchanges[:-1]:
            if span.failure and _address(span) == _address(exchanges[-1]):
                row = self._attempt(Bill(request.provider, request.model), span.start, span.end, span.status)
                row.http_status = span.http_status
                row.error_text = span.error_text
                row.finish_reason = FinishReason.ERROR
                start = exchanges[-1].start
                yield row

        row = self._attempt(bill_of(request), min(start, attempt.end), attempt.end, attempt.lead.status)
        row.finish_reason = _finish_reason(attempt, request.finish_reason, call)
        row.first_token_ms = request.first_token_ms
        for fact in (*exchanges[-1:], *attempt.facts):  # the innermost model span has the last word
            row.http_status = fact.http_status or row.http_status
        if attempt.lead.failure:
            row.error_text = _error_text(attempt, request.model)
        yield row

    def call(self, call: Call, stored: Mapping[str, Sequence[models.Attempt]]) -> CallRows:
        row = CALLS.row(
            account_id=self.preparer.account_id,
            id=self.id_of(call.id),
            erased=self.erased,
            round_id=self.round_id,
            job_id=self.marks.get(JOB),
            internal=call.internal or bool(self.round.trips),
            purpose=call.purpose or Purpose.OTHER,
            agent=call.agent,
            tool_names=list(call.tool_names),
        )
        if not call.nested:
            row.input = self.round.message if self.round_id else None
            row.output = value_of(call.output)
        if call.held and not row.internal:
            row.held_until = _held_until()
        attempts: list[models.Attempt] = []
        for attempt in call.attempts:
            attempts += self._attempts(attempt, call)
            for fact in attempt.facts:
                row.erased = row.erased or bool(fact.removed)
        if row.id in stored:
            keep_prices(attempts, stored[row.id])
        return CallRows(call_row(row, attempts), attempts)

    def _tool_run(self, call: ToolCall, span: Fact, id: int) -> models.ToolRun:
        tool = call.tool
        row = TOOL_RUNS.row(
            account_id=self.preparer.account_id,
            id=self.id_of(id),
            erased=self.erased or bool(span.removed or call.lead.removed),
            started_at=moment(span.start),
            duration_ms=_milliseconds(span),
            tool_name=tool.name,
            toolkit=tool.toolkit,
            has_request=span.http is not None,
            has_response=bool(span.http_status),
            method=span.http.method if span.http else None,
            http_status=span.http_status,
        )
        _set_outcome(row, span)
        return row

    def _add_texts(self, row: models.ToolRun, call: ToolCall, span: Fact, *, is_last: bool) -> None:
        """Of the spans that recorded the call, the outermost that has a body gives it."""
        row.round_id = self.round_id
        row.job_id = self.marks.get(JOB)
        row.url = value_of(span.http.url) if span.http else None
        row.endpoint = endpoint_of(row.url)
        for fact in reversed(call.facts):
            assert fact.tool
            if value_of(fact.input) is not None:
                row.has_request = True
                row.request_body = value_of(fact.input)
                row.request_truncated = fact.tool.arguments_cut
            if is_last and (value_of(fact.output) is not None or fact.tool.result_withheld):
                row.has_response = True
                row.response_body = value_of(fact.output)
                row.response_truncated = fact.tool.result_cut
                row.response_withheld = fact.tool.result_withheld
            if is_last:
                row.error_text = fact.error_text or row.error_text
        row.error_text = row.error_text or span.error_text

    def tool_runs(self, call: ToolCall) -> Iterator[tuple[Fact, models.ToolRun]]:
        """One for each HTTP request that the tool made, or else for the tool span.

        The last has the tool span's id, its result and its error. Each comes with the span of its id.
        """
        lead = call.lead
        is_internal = self.round.trips or lead.internal or self.round.tree.place_of(lead).internal
        spans = self.round.exchanges.get(lead.id) or [lead]
        tries: dict[object, _Try] = {}
        for span in spans:
            is_last = span is spans[-1]
            named_after = lead if is_last else span
            row = self._tool_run(call, span, named_after.id)
            if span.http:
                latest = _next_try(span, tries.get(span.http.address))
                tries[span.http.address] = latest
                row.invocation_id = self.id_of(latest.first)
                row.retry_count = latest.retry_count
            if is_last and not span.failure:
                failed = [fact for fact in call.facts if fact.failure]
                _set_outcome(row, failed[0] if failed else lead)
            if not is_internal:
                self._add_texts(row, call, span, is_last=is_last)
            yield named_after, row

    def _labels(self) -> list[str]:
        named = {}
        for mark, value in self.marks.items():
            if mark.startswith(LABEL):
                named[mark.removeprefix(LABEL)] = value
        return labels.encode(named)[: labels.MAX_LABELS]

    def round_row(self, stored: models.Round | None) -> models.Round:
        own = self.round.own
        end = moment(max(fact.end for fact in own))
        return ROUNDS.row(
            account_id=self.preparer.account_id,
            id=self.round_id,
            erased=self.erased,
            started_at=moment(own[0].start),
            updated_at=end,
            sent_ended_at=end,
            sent_status=status_of(self.round),
            conversation_id=self.marks.get(CONVERSATION),
            visitor_id=self.marks.get(VISITOR),
            widget_id=self.marks.get(WIDGET),
            labels=stored.labels if stored and self.erased else self._labels(),
            visitor_message=self.round.message,
            answer=self.round.answer,
        )

    def violation(self, id: str) -> models.Violation:
        trips = self.round.trips
        replies = (value_of(fact.stated.violation_reply) for fact in self.round.own if fact.stated)
        return VIOLATIONS.row(
            account_id=self.preparer.account_id,
            id=id,
            erased=self.erased,
            # An exact time would single out the span in any other copy of the trace.
            occurred_at=moment(trips[0].start).replace(microsecond=0),
            reasons=sorted({reason for fact in trips if fact.trip for reason in fact.trip.reasons}),
            policy_version=self.marks.get(POLICY),
            message=self.round.message,
            reply=next(filter(None, replies), None),
        )


def rating_row(
    account_id: int, id: str, fact: Fact, round_id: str | None, stored: models.Feedback | None
) -> models.Feedback:
    assert fact.thumb
    row = FEEDBACKS.row(
        account_id=account_id,
        id=id,
        erased=bool(fact.removed),
        created_at=moment(fact.thumb.time),
        updated_at=moment(fact.thumb.time),
        rating=fact.thumb.rating,
        round_id=round_id,
        comment=value_of(fact.thumb.comment),
    )
    if stored:
        row.created_at = stored.created_at
    if stored and stored.updated_at == row.updated_at:
        row.comment = stored.comment
    return row


def _address(span: Fact) -> tuple[str | None, int] | None:
    return span.http.address if span.http else None


def _next_try(span: Fact, before: _Try | None) -> _Try:
    if before and (before.span.failure or (span.http and span.http.resent)):
        return _Try(span, before.first, before.retry_count + 1)
    return _Try(span, span.id, 0)


def _set_outcome(row: models.ToolRun, fact: Fact) -> None:
    row.status = Status.CANCELLED if fact.tool and fact.tool.paused else fact.status
    row.failure_kind = None
    if fact.failure and row.status is Status.FAILED:
        row.failure_kind = fact.failure.kind
