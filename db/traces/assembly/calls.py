"""Which calls were made? A failed attempt belongs to the same call as the one that repeats it."""

import msgspec

from ...enums import Purpose
from ..facts import SECOND, SLACK, Fact, Text, differ
from .attempts import Attempt
from .tree import Place, Tree
from .twins import request_of, same_model

_MAX_RETRY_WAIT = 10 * 60 * SECOND
_MAX_OPEN = 100  # failures that an attempt is compared with


class Call(msgspec.Struct, gc=False):
    id: int
    start: int
    attempts: list[Attempt]
    place: Place
    internal: bool
    nested: bool  # it is a sub-agent's
    agent: str | None
    purpose: Purpose | None
    tool_names: tuple[str, ...] = ()  # whose results it was given
    output: Text | None = None
    asked: tuple[str, ...] | None = None
    led_to_tool: bool = False  # a tool ran after it, and before the next call
    held: bool = False  # it may yet turn out to be internal or a sub-agent's

    @property
    def last(self) -> Fact:
        return self.attempts[-1].lead


def _is_retry(attempt: Attempt, agent: str | None, call: Call, tree: Tree) -> bool:
    failed = call.attempts[-1]
    if failed.family and failed.family == attempt.family:
        return True
    failed_at = failed.end - SLACK
    wait = attempt.start - failed_at
    if attempt.start <= failed.start or not 0 <= wait <= _MAX_RETRY_WAIT:
        return False
    if differ(failed.question, attempt.question) or differ(call.agent, agent):
        return False
    if failed.lead.parent == attempt.lead.parent:
        return True
    # A branch that ran beside the failure is not its retry.
    shared = {span.id for span in tree.ancestors(failed.lead)}
    return all(span.start >= failed_at for span in tree.ancestors(attempt.lead) if span.id not in shared)


def _likeness(attempt: Attempt, call: Call) -> tuple[bool, ...]:
    """The signs that the attempt repeats this call and no other, strongest first."""
    failed = call.attempts[-1]
    return (
        bool(failed.family) and failed.family == attempt.family,
        failed.question == attempt.question,
        failed.lead.parent == attempt.lead.parent,
        same_model(failed.lead, attempt.lead),
    )


def _call_of(attempt: Attempt, tree: Tree) -> Call:
    lead = attempt.lead
    place = tree.place_of(lead)
    return Call(
        attempt.id,
        attempt.start,
        [attempt],
        place,
        internal=place.internal or lead.internal,
        nested=bool(place.tool) or request_of(lead).is_sub_agents,
        agent=lead.agent or place.agent,
        purpose=lead.purpose or place.purpose,
    )


def _retried(call: Call, failed: list[Call], tree: Tree) -> Call | None:
    """The failed call that a new call's only attempt repeats."""
    [attempt] = call.attempts
    possible = [earlier for earlier in failed if _is_retry(attempt, call.agent, earlier, tree)]
    return max(possible, key=lambda earlier: _likeness(attempt, earlier), default=None)


def _add_retry(call: Call, retry: Call) -> None:
    call.attempts += retry.attempts
    call.agent = retry.agent or call.agent
    call.purpose = retry.purpose or call.purpose
    call.nested = call.nested or retry.nested


def _is_helper(fact: Fact) -> bool:
    return not (fact.prompt and request_of(fact).counts)


def _add_reply(call: Call) -> None:
    """A span with usage is closer to the model than a helper around it, whose output may be parsed."""
    facts = call.attempts[-1].facts
    if len(facts) > 1:
        facts = sorted(facts, key=_is_helper)
    for fact in facts:
        call.output = call.output or fact.output
        if fact.asked is not None and not call.asked:
            call.asked = fact.asked


def calls_of(attempts: list[Attempt], tree: Tree) -> list[Call]:
    """Oldest first, as the attempts must be."""
    calls: list[Call] = []
    failing: dict[tuple[int, bool], list[Call]] = {}  # by the tool that they are in, and whether internal
    for attempt in attempts:
        call = _call_of(attempt, tree)
        waiting = failing.setdefault((call.place.tool, call.internal), [])
        retried = _retried(call, waiting, tree) if waiting else None
        if retried:
            waiting.remove(retried)
            _add_retry(retried, call)
            call = retried
        else:
            calls.append(call)
        if attempt.lead.failure:
            del waiting[:-_MAX_OPEN]
            waiting.append(call)
    for call in calls:
        _add_reply(call)
    return calls
