"""What happened in one round? Each question is a function that tries its evidence in order, best first."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import msgspec

from ...enums import Purpose, Status
from ..facts import RUNS, Fact, Kind, Text, in_order, value_of
from .attempts import attempts_in
from .calls import Call, calls_of
from .fillers import Fillers
from .tools import ToolCall, exchanges_in, follow_tools, tool_calls_in
from .tree import Tree


class Round(msgspec.Struct):
    tree: Tree
    own: list[Fact]  # the spans that are about this round and no other, oldest first
    calls: list[Call]
    outer: list[Call]  # neither internal nor a sub-agent's
    tools: list[ToolCall]
    exchanges: dict[int, list[Fact]]
    trips: list[Fact]  # where a guardrail blocked the message
    fillers: Fillers
    message: str | None = None
    answer: str | None = None


def _first_value(texts: Iterable[Text | None]) -> str | None:
    return next(filter(None, map(value_of, texts)), None)


def _is_own(span: Fact, round: Round) -> bool:
    position = bisect_left(round.own, in_order(span), key=in_order)
    return position < len(round.own) and round.own[position] is span


def _hold_unplaced(outer: list[Call]) -> None:
    """Holds a call's texts back from members until its ancestors have come, or its agent's run has.

    While an earlier call waits for a tool, a run elsewhere in the trace may be a sub-agent's inside it.
    """
    waiting: Call | None = None
    for call in outer:
        missing = call.place.missing
        may_be_in_tool = waiting is not None and missing != waiting.place.missing
        if missing and may_be_in_tool:
            call.held = True
            continue
        is_in_agent = bool(call.place.agent_run) or call.last.kind is Kind.AGENT
        call.held = bool(missing) and not is_in_agent
        waits_for_tool = call.purpose is Purpose.TOOL_USE and not call.led_to_tool
        waiting = call if waits_for_tool else None


def _runs_around(fact: Fact, round: Round) -> list[Fact]:
    """Outermost first, down to the one that shows its message. Those inside it are only its steps."""
    if not round.tree.place_of(fact).run:
        is_hosted_agent = fact.kind in RUNS
        return [fact] if is_hosted_agent else []
    runs = []
    for span in reversed([fact, *round.tree.ancestors(fact)]):
        place = round.tree.place_of(span)
        is_step = place.run_with_message and not span.round
        if span.kind in RUNS and not is_step and _is_own(span, round):
            runs.append(span)
    return runs


def _messages(round: Round) -> Iterator[Text | None]:
    """What the application stated, what a run was given, what a prompt asked, what a guardrail checked."""
    for fact in round.own:
        if fact.stated:
            yield fact.stated.message
    placed_first = sorted(round.outer, key=lambda call: call.held)
    for fact in (*(call.last for call in placed_first), *round.trips):
        run = round.tree.facts.get(round.tree.place_of(fact).run_with_message)
        if run and _is_own(run, round):
            yield round.fillers.visitors_words(run)
    for call in placed_first:
        for attempt in call.attempts:
            for fact in attempt.facts:
                yield round.fillers.visitors_words(fact)
    if round.trips:
        yield from (fact.input for fact in round.own if fact.kind in (*RUNS, Kind.GUARDRAIL))


def _masked(answer: Text, round: Round) -> Text:
    """A run can return a tool's result as it is, which masking must not miss."""
    for call in round.tools:
        if call.tool.raw_result == answer.digest:
            return call.lead.output or Text(answer.digest)
    return answer


def _runs_answer(round: Round) -> Text | None:
    calls = [call for call in round.outer if call.purpose is not Purpose.OTHER]
    if not calls:
        return None
    runs = _runs_around(calls[-1].last, round)
    if not runs:  # a bare call after an agent's run, as for a title
        runs = [run for run in _runs_around(calls[0].last, round) if run.kind is Kind.AGENT]
    for run in runs:
        if run.output and run.output.value and not run.failure:
            return _masked(run.output, round)
    return None


def _answering_call(outer: list[Call], answer: Text | None) -> Call | None:
    """The one that is marked so, else the one that wrote the run's answer, else the last that can have."""
    stated = [call for call in outer if call.purpose is Purpose.ANSWER]
    if stated:
        return stated[-1]
    possible = [call for call in outer if call.purpose is None and not call.last.failure]
    if answer:
        for call in reversed(possible):
            if call.output and call.output.digest == answer.digest:
                return call
        last = outer[-1]
        if last.purpose is Purpose.TOOL_USE and last.asked and not last.led_to_tool:
            return last  # the tool that it asked for never ran: that is how it gave a typed result
    return possible[-1] if possible else None


def _settle_answer(round: Round) -> None:
    runs_answer = _runs_answer(round)
    call = _answering_call(round.outer, runs_answer)
    if call:
        call.purpose = Purpose.ANSWER
        if call is round.outer[-1] and not call.output and not call.led_to_tool:
            call.output = runs_answer
    stated = _first_value(fact.stated.answer for fact in round.own if fact.stated)
    if stated:
        round.answer = stated
    elif runs_answer:
        round.answer = runs_answer.value
    elif call:
        round.answer = value_of(call.output)


def awaits_call(filler: Fact, round: Round) -> bool:
    """Whether the call that a template or a retriever has worked for may be yet to come."""
    if round.trips or not filler.parent:
        return False
    return all(call.start < filler.start for call in round.outer)


def status_of(round: Round) -> Status:
    """That of the last call, unless a span around it failed afterwards."""
    last = (round.outer or round.calls)[-1].last
    if last.failure:
        return last.status
    for span in round.tree.ancestors(last):
        if span.failure and _is_own(span, round):
            return span.status
    return Status.SUCCEEDED


def assemble(facts: list[Fact], own: list[Fact], tree: Tree) -> Round:
    calls = calls_of(attempts_in(facts, tree), tree)
    tools = tool_calls_in(facts, tree)
    follow_tools(calls, tools, tree, has_handoffs=any(fact.kind is Kind.HANDOFF for fact in facts))
    round = Round(
        tree,
        own=sorted(own, key=in_order),
        calls=calls,
        outer=[call for call in calls if not (call.internal or call.nested)],
        tools=tools,
        exchanges=exchanges_in(facts, tools, tree),
        trips=sorted((fact for fact in facts if fact.trip), key=in_order),
        fillers=Fillers(facts, tree),
    )
    _hold_unplaced(round.outer)
    round.message = _first_value(_messages(round))
    _settle_answer(round)
    return round
