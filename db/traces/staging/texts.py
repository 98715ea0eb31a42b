"""Keeps each text in one place, and no text that nothing can come to need.

A text that a row holds is staged as its digest only, and is read back from the row for the next assembly.
So an erased text has no second copy to return from.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from ..assembly.rounds import Round, awaits_call
from ..assembly.tree import Place
from ..facts import CONVERSATION, LABEL, POLICY, RUNS, VISITOR, Fact, Kind, Marks, Removed, Text, digest

_COLUMNS = {
    "round": ("visitor_message", "answer"),
    "call": ("input", "output"),
    "attempt": ("error_text",),
    "tool_run": ("request_body", "response_body", "error_text", "url"),
    "violation": ("message", "reply"),
    "feedback": ("comment",),
}
_STATED = ("message", "answer", "violation_reply")


def values_in(rows: Iterable[Any]) -> set[str]:
    values = set()
    for row in rows:
        for column in _COLUMNS[row.table.name]:
            values.add(getattr(row, column))
    values.discard(None)
    return values


def restore(facts: Iterable[Fact], stored: Collection[str]) -> None:
    by_digest = {digest(value): value for value in stored}

    def restored(fact: Fact, field: str, text: Text) -> Text:
        if text.value is not None or fact.removed & Removed.TEXTS:
            return text
        return Text(text.digest, by_digest.get(text.digest))

    for fact in facts:
        fact.replace_texts(restored)


def wipe(fact: Fact) -> None:
    fact.replace_texts(lambda fact, field, text: Text(text.digest))


def without_people(marks: Marks | None) -> Marks | None:
    """For an erased round. A label may name a person too."""
    kept = {}
    for mark, value in (marks or {}).items():
        if mark not in (VISITOR, CONVERSATION) and not mark.startswith(LABEL):
            kept[mark] = value
    return kept or None


def without_links(marks: Marks | None) -> Marks | None:
    """For a blocked message."""
    if marks and POLICY in marks:
        return {POLICY: marks[POLICY]}
    return None


class _Needs:
    """Which of a round's texts may yet become a part of a record, when more spans have come?"""

    def __init__(self, round: Round) -> None:
        self._round = round

    @cached_property
    def _settled_runs(self) -> set[int]:
        """The runs around calls. While a call lacks an ancestor, any run may turn out to be around it."""
        round = self._round
        if any(call.place.missing for call in round.outer):
            return set()
        return {span.id for call in round.outer for span in round.tree.ancestors(call.last)}

    @cached_property
    def _branches_with_stated_message(self) -> set[int]:
        """Each by the ancestor that it lacks."""
        return {self._round.tree.place_of(fact).missing for fact in self._round.own if fact.stated_message}

    def _may_begin_round(self, request: Fact, place: Place) -> bool:
        if place.missing in self._branches_with_stated_message:
            return False
        if place.missing:
            return True
        has_history = request.prompt and (request.prompt.log_times or request.prompt.earlier_message)
        return bool(has_history) and not place.agent_run

    def _of_run(self, run: Fact, place: Place) -> bool:
        if place.missing:
            return True
        return not self._round.trips and run.id not in self._settled_runs

    def includes(self, fact: Fact, field: str) -> bool:
        place = self._round.tree.place_of(fact)
        if self._round.trips and field != "input":
            return False
        if fact.kind is Kind.UNSEEN or field in _STATED:
            return True
        if fact.kind is Kind.HTTP:  # a tool span may yet come around it
            return bool(place.missing) and not place.request
        if place.run_with_message and not fact.round:
            return False
        if fact.kind is Kind.GUARDRAIL:  # another span may yet say that it tripped
            return bool(place.missing)
        if place.tool or place.internal or fact.internal or field == "error":
            return False
        if fact.filler:
            return awaits_call(fact, self._round)
        if field == "input" and self._round.outer and self._round.fillers.have_filled_in(fact):
            return False
        if fact.kind in RUNS:
            return self._of_run(fact, place)
        if not fact.request or fact.request.is_sub_agents or fact.request.is_copy:
            return False
        return field == "input" and self._may_begin_round(fact, place)


def release(facts: Iterable[Fact], round: Round, in_rows: Collection[str]) -> None:
    """Leaves the facts only those texts that no row holds, and that one may come to need."""
    needs = _Needs(round)

    def released(fact: Fact, field: str, text: Text) -> Text:
        if text.value is None:
            return text
        if text.value in in_rows or not needs.includes(fact, field):
            return Text(text.digest)
        return text

    for fact in facts:
        fact.replace_texts(released)
