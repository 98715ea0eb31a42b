"""Where does the next visitor message begin? Explicit marks say so first, then structure, then history.

Only the steps of a trace are asked: its outer model requests, and the guardrails that tripped.
"""

from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import msgspec

from ...enums import Purpose
from ..facts import SECOND, Fact, Kind, differ, digest_of, in_order
from .tree import Place, Tree

_PAUSE = 2 * SECOND  # a person needs longer than this to send the next message


class Step(NamedTuple):
    """A step, with what it and its ancestors say."""

    fact: Fact
    place: Place
    outer_run: Fact | None
    inner_run: Fact | None  # the one that shows the message, else the nearest agent's, else the outer one
    message: int  # these three are digests
    visitor: int
    round: int

    @property
    def start(self) -> int:
        return (self.inner_run or self.fact).start

    @property
    def end(self) -> int:
        return (self.inner_run or self.fact).end


class Group(msgspec.Struct):
    """The steps of one round, oldest first."""

    steps: list[Step] = []
    runs: set[int] = set()
    visitor: int = 0
    round: int = 0
    messages: set[int] = set()  # digests of what the prompts asked, and of the replies without tool calls
    answers: set[int] = set()

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.runs.update(run.id for run in (step.outer_run, step.inner_run) if run)
        self.visitor = self.visitor or step.visitor
        self.round = self.round or step.round
        if step.fact.input:
            self.messages.add(step.fact.input.digest)
        if step.fact.output and step.fact.asked is None:
            self.answers.add(step.fact.output.digest)

    def has(self, run: Fact | None) -> bool:
        return run is not None and run.id in self.runs


def _is_step(fact: Fact, place: Place) -> bool:
    if fact.trip:
        return True
    if place.tool or place.request or place.internal or fact.internal:
        return False
    if fact.request:
        return not (fact.request.is_sub_agents or fact.request.is_copy)
    return bool(fact.round or place.round)  # a tool that is all that a trace has of a named round


def _step(fact: Fact, place: Place, tree: Tree) -> Step:
    outer_run = tree.facts.get(place.run)
    if not outer_run and (fact.kind is not Kind.MODEL or fact.stated_message):
        outer_run = fact
    inner_run = tree.facts.get(place.run_with_message or place.agent_run, outer_run)
    given_message = tree.facts.get(place.run_with_message, fact)
    return Step(
        fact,
        place,
        outer_run,
        inner_run,
        message=digest_of(given_message.stated_message or given_message.input),
        visitor=fact.visitor or place.visitor,
        round=fact.round or place.round,
    )


def _earlier_answer(request: Fact) -> int:
    prompt = request.prompt
    if not prompt:
        return 0
    times = prompt.log_times
    comes_after_message = times and times.earlier_answer > times.message
    return 0 if comes_after_message else prompt.earlier_answer


def _history_holds_answer(request: Fact, group: Group) -> bool:
    """Whether the prompt shows the group's exchange as finished, with a new message after it."""
    if not (request.prompt and request.input):
        return False
    last = group.steps[-1].fact
    earlier_answer = _earlier_answer(request)
    is_known_message = request.input.digest in group.messages
    if is_known_message and (request.prompt.result_count or last.failure):
        return False
    if earlier_answer in group.answers:
        return True
    if is_known_message:
        return False
    if request.prompt.earlier_message in group.messages:  # the answer was reworded, cut short or never came
        return bool(earlier_answer or last.failure)
    # The exchange in between is not in the trace.
    return differ(_earlier_answer(last), earlier_answer) and request.start - last.end >= _PAUSE


def _has_own_message(run: Fact, last_run: Fact, step: Step, last: Step) -> bool:
    """Whether a run beside the last one was given a message of its own, and is no stage in answering one."""
    if step.message and step.message in (digest_of(last_run.output), digest_of(last.fact.output)):
        return False
    has_paused = run.start - last_run.end >= _PAUSE
    is_same_agent = bool(run.name) and run.name == last_run.name
    is_unfinished = last.fact.asked is not None
    if differ(step.message, last.message):
        if has_paused:
            return True
        return is_same_agent and bool(last.place.run_with_message or not is_unfinished)

    # The messages are the same, or not recorded.
    has_results = step.fact.prompt and step.fact.prompt.result_count
    if last.fact.failure or is_unfinished or has_results or run.kind not in (Kind.AGENT, Kind.TURN):
        return False
    if is_same_agent:
        return run.start >= last_run.end
    return has_paused and not (step.message and last.message)


def _is_next_in_session(step: Step, last: Step) -> bool:
    """For two runs that show their messages, inside one that does not and so may be a whole session."""
    run, last_run = step.inner_run, last.inner_run
    if not (run and last_run and step.place.run_with_message and last.place.run_with_message):
        return False
    if step.outer_run and step.outer_run.kind in (Kind.POST, Kind.TURN):  # these are one message
        return False
    least_gap = _PAUSE if run.kind is Kind.CHAIN else 0
    if run.name != last_run.name or run.start < last_run.end + least_gap:
        return False
    return _has_own_message(run, last_run, step, last)


def _may_be_elsewhere(step: Step, last: Step) -> bool:
    """Whether it comes afterwards, and a span that is yet to come may show that it is another message's.

    A blocked round loses its texts for good, so nothing joins one on a guess.
    """
    if step.place.missing == last.place.missing or step.start < last.end:
        return False
    if step.fact.trip or last.fact.trip:
        return True
    has_ended = last.outer_run and last.fact.asked is None
    return bool(has_ended and step.place.missing) and differ(step.message, last.message)


def _preparations(step: Step, earlier: Group) -> list[Step]:
    """Takes from the earlier round the requests that only prepared this one, such as a rewritten query.

    They come after that round's answer, and after the longest silence since then.
    """
    answer = _earlier_answer(step.fact)
    if step.outer_run or answer not in earlier.answers:
        return []
    outputs = [digest_of(known.fact.output) for known in earlier.steps]
    if answer not in outputs:
        return []
    answered = max(position for position, output in enumerate(outputs) if output == answer)
    since_then = [*earlier.steps[answered:], step]
    silences = [after.start - before.end for before, after in pairwise(since_then)]
    first = answered + 1 + silences.index(max(silences))
    taken = earlier.steps[first:]
    del earlier.steps[first:]
    return taken


class _Splitter:
    def __init__(self, facts: list[Fact]) -> None:
        self.groups: list[Group] = []
        self._tool_starts = sorted(fact.start for fact in facts if fact.tool)
        self._by_round: dict[int, Group] = {}
        self._by_span: dict[tuple[int, int], Group] = {}  # by the span around the step, and the visitor
        self._by_visitor: dict[int, Group] = {}

    def add(self, step: Step) -> None:
        runs = [run.id for run in (step.inner_run, step.outer_run) if run]
        around = runs or [step.fact.parent]
        group = self._likeliest_group(step, around)
        if not group or self._begins_round(step, group):
            group = self._begin_round(step, group)
        group.add(step)
        for span in around:
            self._by_span[span, step.visitor] = group
        if step.round:
            self._by_round[step.round] = group
        if step.visitor:
            self._by_visitor[step.visitor] = group

    def _likeliest_group(self, step: Step, around: list[int]) -> Group | None:
        """Rounds can run side by side, so it need not be the latest."""
        if step.round in self._by_round:
            return self._by_round[step.round]
        for span in around:
            if (span, step.visitor) in self._by_span:
                return self._by_span[span, step.visitor]
        if step.visitor in self._by_visitor:
            return self._by_visitor[step.visitor]
        return self.groups[-1] if self.groups else None

    def _begin_round(self, step: Step, earlier: Group | None) -> Group:
        group = Group()
        self.groups.append(group)
        if earlier:
            for preparation in _preparations(step, earlier):
                group.add(preparation)
        return group

    def _goes_on_at_once(self, step: Step, group: Group) -> bool:
        """Whether it looks like an agent's loop, which feeds results and corrections back as the user."""
        if step.fact.prompt and step.fact.prompt.has_only_visitor_as_user:
            return False
        last = group.steps[-1].fact
        if step.fact.start - last.end >= _PAUSE:
            return False
        tools_before = bisect_left(self._tool_starts, last.end)
        tools_by_now = bisect_left(self._tool_starts, step.fact.start)
        return group.has(step.inner_run) or tools_by_now > tools_before

    def _begins_round(self, step: Step, group: Group) -> bool:
        last = group.steps[-1]
        if step.round and (group.round or step.place.round):
            return step.round != group.round
        if differ(step.visitor, group.visitor):
            return True
        if Purpose.OTHER in (step.fact.purpose, step.place.purpose):
            return False
        if step.place.run_with_message in group.runs:
            return False
        if _history_holds_answer(step.fact, group) and not self._goes_on_at_once(step, group):
            return True
        if group.has(step.inner_run):
            return False
        if group.has(step.outer_run):
            return _is_next_in_session(step, last)
        if _may_be_elsewhere(step, last):
            return True
        if step.outer_run and last.outer_run:
            return _has_own_message(step.outer_run, last.outer_run, step, last)
        return False


def _runs_that_sum_up(work: list[Fact], tree: Tree) -> set[int]:
    """Those whose usage is that of the requests inside them."""
    runs = {fact.id for fact in work if fact.request and fact.kind is not Kind.MODEL and not fact.trip}
    if not runs:
        return runs
    around_requests: set[int] = set()
    for fact in work:
        if fact.request:
            around_requests.update(span.id for span in tree.ancestors(fact))
    return runs & around_requests


def groups_of(facts: list[Fact], tree: Tree) -> list[Group]:
    work = [fact for fact in facts if fact.request or fact.tool or fact.trip]
    splitter = _Splitter(work)
    sums = _runs_that_sum_up(work, tree)
    for fact in sorted(work, key=in_order):
        place = tree.place_of(fact)
        if _is_step(fact, place) and fact.id not in sums:
            splitter.add(_step(fact, place, tree))
    return splitter.groups
