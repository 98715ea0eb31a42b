"""Which requests were sent to a model? Several spans can record one, and one span can sum up several."""

from collections import defaultdict

import msgspec

from ..facts import SLACK, Fact, Kind, Request, differ, digest_of, in_order
from .tree import Tree
from .twins import pairs, request_of, same_model

_SHARED_FIELDS = ("provider", "model", "finish_reason", "first_token_ms", "server_address", "service_tier")


class Attempt(msgspec.Struct, gc=False):
    """One request to a model, with every span that recorded it."""

    id: int
    start: int
    end: int
    lead: Fact  # the outermost
    facts: list[Fact]
    summary: Fact | None = None  # a span around this and other requests, whose usage is their sum
    family: int = 0  # the model span around this and the other attempts of its call

    @property
    def question(self) -> tuple[int, int] | None:
        """The same for two attempts at one step of a round: the message, and the results since then."""
        for fact in self.facts:
            if fact.input and fact.prompt:
                return fact.input.digest, fact.prompt.result_count
        return None

    def billed(self) -> Request:
        """Of twins, the one that counted most is believed, then the one closest to the wire."""
        if len(self.facts) == 1:
            return request_of(self.lead)
        spans = [fact for fact in self.facts if fact is not self.summary]
        spans.sort(key=_most_detailed_first)
        best = request_of(spans[0])
        for other in spans[1:]:
            best = _with_gaps_filled(best, request_of(other))
        return best


def _most_detailed_first(fact: Fact) -> tuple[int, bool, int]:
    request = request_of(fact)
    duration = fact.end - fact.start
    return -request.kinds_counted, not request.model, duration


def _with_gaps_filled(best: Request, other: Request) -> Request:
    gaps = {}
    for field in _SHARED_FIELDS:
        if not getattr(best, field):
            gaps[field] = getattr(other, field)
    has_same_usage = other.input_and_output == best.input_and_output
    if other.stated_cost and not best.stated_cost and has_same_usage:
        gaps["stated_cost"] = other.stated_cost
        gaps["stated_cost_is_reliable"] = other.stated_cost_is_reliable
    return msgspec.structs.replace(best, **gaps)


def _hosted_runs(runs: list[Fact], spans: list[Fact], tree: Tree) -> list[Fact]:
    """The runs whose usage no other span repeats, as that of an agent which the provider hosts."""
    repeated = {ancestor.id for fact in (*spans, *runs) for ancestor in tree.ancestors(fact)}
    alone = []
    for run in runs:
        if run.id in repeated:
            continue
        if not any(run.start <= span.start and span.end <= run.end + SLACK for span in spans):
            alone.append(run)
    return alone


def _join_streams(attempts: dict[int, Attempt]) -> None:
    """Gives the end of each stream to the latest request beside it that is still without usage."""
    waiting: defaultdict[int, list[Attempt]] = defaultdict(list)
    for attempt in sorted(attempts.values(), key=in_order):
        lead = attempt.lead
        if not request_of(lead).ends_stream:
            if not (request_of(lead).counts or lead.output or lead.failure):
                waiting[lead.parent].append(attempt)
            continue
        for begun in reversed(waiting[lead.parent]):
            if same_model(begun.lead, lead) and not differ(begun.question, attempt.question):
                waiting[lead.parent].remove(begun)
                begun.facts += attempts.pop(attempt.id).facts
                begun.end = max(begun.end, attempt.end)
                break


def _join_twins(attempts: dict[int, Attempt], tree: Tree) -> dict[int, int]:
    """Returns the host of each copy."""

    def are_side_by_side(copy: Fact, host: Fact) -> bool:
        return tree.place_of(copy).request == tree.place_of(host).request

    spans = [attempt.lead for attempt in attempts.values()]
    hosts = {}
    for copy, host in pairs(spans, spans, are_side_by_side):
        attempts[host.id].facts += attempts.pop(copy.id).facts
        hosts[copy.id] = host.id
    return hosts


def _is_repeat(attempt: Attempt, earlier: Attempt) -> bool:
    """Some local servers give every response the same id, so one library's spans need more in common."""
    ours, theirs = attempt.lead, earlier.lead
    if differ(attempt.question, earlier.question) or differ(digest_of(ours.output), digest_of(theirs.output)):
        return False
    if all(request_of(fact).source != request_of(ours).source for fact in earlier.facts):
        return True
    return attempt.end <= earlier.end + SLACK


def _join_repeats(attempts: dict[int, Attempt], tree: Tree) -> None:
    """One response with the same id and the same usage is one request, whoever recorded it again."""
    seen: dict[tuple[int, tuple[int, int]], Attempt] = {}
    for attempt in sorted(attempts.values(), key=in_order):
        request = request_of(attempt.lead)
        if not request.response_id or tree.place_of(attempt.lead).request:
            continue
        response = (request.response_id, request.input_and_output)
        earlier = seen.get(response)
        if earlier and _is_repeat(attempt, earlier):
            earlier.facts += attempts.pop(attempt.id).facts
        else:
            seen[response] = attempt


def _shows_no_outcome(fact: Fact) -> bool:
    request = request_of(fact)
    has_reply = fact.output or fact.asked is not None or request.finish_reason or request.response_id
    return not (fact.failure or request.counts or has_reply)


def _fold(outer: Attempt, inner: list[Attempt]) -> list[Attempt]:
    """A model span around others stands for the one that succeeded, or is itself the last attempt."""
    inner.sort(key=in_order)
    successes = [attempt for attempt in inner if not attempt.lead.failure]
    last = (successes or inner)[-1]
    is_same_model = same_model(outer.lead, last.lead)
    if len(successes) > 1:  # the outer span sums them up
        last.facts += outer.facts
        if any(request_of(attempt.lead).counts for attempt in successes):
            last.summary = outer.lead
        return inner
    if not successes and _shows_no_outcome(outer.lead) and is_same_model:  # the framework caught the error
        last.facts += outer.facts
        return inner

    repeats_last = successes or (outer.lead.failure and is_same_model)
    if repeats_last:
        inner.remove(last)
        outer.facts += last.facts
        if inner:
            outer.start = last.start
    else:  # it went on after the failures, with a request that has no span of its own
        outer.start = min(max(attempt.end for attempt in inner), outer.end)
    for attempt in (*inner, outer):
        attempt.family = outer.id
    return [*inner, outer]


def _fold_nested(attempts: dict[int, Attempt], hosts: dict[int, int], tree: Tree) -> list[Attempt]:
    """Folds each model span with those inside it. `hosts` has the span that each copy was joined to."""
    found: list[Attempt] = []
    inner: defaultdict[int, list[Attempt]] = defaultdict(list)
    deepest_first = sorted(attempts.values(), key=lambda attempt: -tree.place_of(attempt.lead).depth)
    for attempt in deepest_first:
        del attempts[attempt.id]
        place = tree.place_of(attempt.lead)
        outer = place.request
        if attempt.lead.internal and not place.internal:  # as an embedding that a request's helper made
            outer = 0
        while outer in hosts:
            outer = hosts[outer]
        folded = _fold(attempt, inner[attempt.id]) if attempt.id in inner else [attempt]
        if outer in attempts:
            inner[outer] += folded
        else:
            found += folded
    return found


def attempts_in(facts: list[Fact], tree: Tree) -> list[Attempt]:
    """Oldest first."""
    spans = [fact for fact in facts if fact.kind is Kind.MODEL]
    runs = [fact for fact in facts if fact.request and fact.kind is not Kind.MODEL]
    if runs:
        spans += _hosted_runs(runs, spans, tree)
    attempts = {fact.id: Attempt(fact.id, fact.start, fact.end, fact, [fact]) for fact in spans}

    # Most traces need none of the joins, so one pass finds out which of them can apply.
    sources = set()
    response_ids = []
    has_streams = False
    is_nested = False
    for fact in spans:
        request = request_of(fact)
        sources.add(request.source)
        if request.response_id:
            response_ids.append(request.response_id)
        has_streams = has_streams or request.ends_stream
        is_nested = is_nested or bool(tree.place_of(fact).request)

    if has_streams:
        _join_streams(attempts)
    hosts = {}
    if len(sources) > 1:
        hosts = _join_twins(attempts, tree)
    if len(set(response_ids)) < len(response_ids):
        _join_repeats(attempts, tree)
    found = list(attempts.values())
    if is_nested:
        found = _fold_nested(attempts, hosts, tree)
    originals = [attempt for attempt in found if not request_of(attempt.lead).is_copy]
    return sorted(originals, key=in_order)
