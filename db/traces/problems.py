"""What is wrong with a round's spans, for `sources`. A later span or log record can take a problem back."""

from collections.abc import Iterable, Mapping

from .. import models
from .assembly.calls import Call
from .assembly.rounds import Round
from .facts import Fact, Kind
from .sources import CUT_OFF, NO_TEXT, NO_USAGE, NOT_UNDERSTOOD, UNPRICED, Tally


def _of_call(call: Call, row: models.Call, round: Round) -> int:
    if call.last.failure:
        return 0
    problems = 0
    if row.unpriced_attempt_count:
        problems |= UNPRICED
    if not (row.input_tokens or row.output_tokens):
        problems |= NO_USAGE
    has_text = call.output or round.message or call.last.input
    if not (has_text or row.internal or call.nested or row.erased):
        problems |= NO_TEXT
    return problems


def _unread(facts: list[Fact], round: Round) -> set[int]:
    """The spans that no dialect knows. One inside a call, or around one, has cost no record."""
    unknown = [fact for fact in facts if fact.problems & NOT_UNDERSTOOD and fact.kind is not Kind.AGENT]
    if not unknown:
        return set()
    unread = {fact.id for fact in unknown if not round.tree.place_of(fact).request}
    for call in round.calls:
        unread.difference_update(span.id for span in round.tree.ancestors(call.last))
    return unread


def _is_run_without_calls(fact: Fact, round: Round) -> bool:
    """As when a framework is instrumented, and its model's client is not."""
    return fact.kind is Kind.AGENT and not (round.calls or round.trips or fact.failure or fact.request)


def recount(facts: Iterable[Fact], round: Round, rows: Mapping[int, models.Call], tally: Tally) -> None:
    """`rows` are by the id of their call."""
    counted = [fact for fact in facts if fact.sender]
    of_calls = {call.last.id: _of_call(call, rows[call.id], round) for call in round.calls if call.id in rows}
    unread = _unread(counted, round)
    for fact in counted:
        problems = (fact.problems & CUT_OFF) | of_calls.get(fact.id, 0)
        if fact.id in unread or _is_run_without_calls(fact, round):
            problems |= NOT_UNDERSTOOD
        if problems != fact.problems:
            tally.count(fact.sender, fact.problems, -1)
            tally.count(fact.sender, problems)
            fact.problems = problems
