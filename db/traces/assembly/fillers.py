"""Has a template or a retriever filled in a user message? If so, which part did the visitor say?"""

from collections.abc import Iterable

from ..facts import RUNS, SLACK, Fact, Kind, Text, in_order, value_of
from .tree import Tree

_MAX_STEPS = 20  # the earliest ones, since the message is in the first prompt


def _has_filled_in(step: Fact, message: Text) -> bool:
    assert step.filler
    if step.filler.variables is not None:
        return message.digest not in step.filler.variables
    if message.value is None:  # staging keeps no filled-in text
        return True
    return len(message.value) >= step.filler.filled_length


def _went_into(fact: Fact, words: Text) -> bool:
    if not fact.input:
        return bool(fact.prompt and words.digest in fact.prompt.variables)
    if fact.input.value is None:  # an earlier assembly compared them, and kept the words only if they had
        return True
    return words.value is not None and words.value in fact.input.value


class Fillers:
    """The templates and retrievers of one round."""

    def __init__(self, facts: Iterable[Fact], tree: Tree) -> None:
        self._steps = []
        for fact in facts:
            if not fact.filler:
                continue
            place = tree.place_of(fact)
            if not (place.tool or place.internal):
                self._steps.append(fact)
        self._steps = sorted(self._steps, key=in_order)[:_MAX_STEPS]

    def _before(self, fact: Fact) -> list[Fact]:
        return [step for step in self._steps if step.start < fact.start and step.end <= fact.start + SLACK]

    def have_filled_in(self, fact: Fact) -> bool:
        """Whether the message of a run or a request is more than what the visitor said."""
        if not (self._steps and fact.input) or not (fact.kind is Kind.MODEL or fact.kind in RUNS):
            return False
        return any(_has_filled_in(step, fact.input) for step in self._before(fact))

    def visitors_words(self, fact: Fact) -> Text | None:
        """The span's message. If that was filled in: the longest query or variable that went into it."""
        if fact.input and not self.have_filled_in(fact):
            return fact.input
        steps = self._before(fact)
        retrievers = [step for step in steps if step.filler and step.filler.variables is None]
        found = []
        for step in steps:
            words = step.input
            if not (words and words.value and _went_into(fact, words)):
                continue
            holds_documents = any(_has_filled_in(retriever, words) for retriever in retrievers)
            if step in retrievers or not holds_documents:
                found.append(words)
        return max(found, key=_length_then_digest, default=None)


def _length_then_digest(words: Text) -> tuple[int, int]:
    return len(value_of(words) or ""), words.digest
