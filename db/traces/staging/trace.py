"""A staged trace in memory: all of it, or the rounds around some time."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from .. import events
from ..assembly import split
from ..assembly.split import Part
from ..assembly.tree import Tree
from ..facts import CONVERSATION, VISITOR, Fact, Kind, Marks, Removed, Staged, digest
from ..ids import later_round_id
from ..sources import SPANS, Tally

MAX_WORK = 20_000  # model spans and tool spans in one round
_MAX_AWAITED = 100


class Window(NamedTuple):
    start: int
    end: int

    def widened(self, other: Window) -> Window:
        return Window(min(self.start, other.start), max(self.end, other.end))


WHOLE = Window(0, 2**62)


class Head(Staged):
    """What belongs to the whole trace."""

    marks: Marks | None = None  # of its resources
    has_assistants_marks: bool = False  # those of a resource that has sent a model span are among them
    shared: list[Fact] = []  # the spans around several rounds
    part_count: int = 0  # zero while it has one round, which is then in the same row
    last_number: int = 0  # that a part was given
    awaited: list[int] = []  # spans around several rounds that have not come
    is_one_round: bool = False  # whatever its spans say
    erased_people: list[int] = []  # digests, by which their late spans are known


class Resplit(NamedTuple):
    changed: list[Part]
    replaced: list[Part]  # the staged parts that have changed, or are no more


def _ids(facts: Iterable[Fact]) -> set[int]:
    return {fact.id for fact in facts}


def _work_in(part: Part) -> int:
    return sum(1 for fact in part.own if fact.request or fact.tool)


class Trace:
    __slots__ = ("facts", "has_new_marks", "head", "id", "key", "parts", "touched", "tree")

    def __init__(self, key: str, id: str | None, head: Head) -> None:
        self.key = key
        self.id = id  # not kept once its only message is known to be blocked
        self.head = head
        self.parts: list[Part] = []  # those that are loaded, oldest first
        self.facts = {fact.id: fact for fact in head.shared}  # of the head and those parts
        self.tree = Tree(self.facts)  # not to be asked before all facts are added
        self.touched: set[int] = set()  # the facts that have changed in this transaction
        self.has_new_marks = False

    @property
    def is_whole(self) -> bool:
        return len(self.parts) >= self.head.part_count

    def round_id(self, part: Part) -> str | None:
        if part.name:
            return part.name
        if self.id and part.named_after:
            return later_round_id(self.id, part.named_after)
        return self.id

    def add_part(self, part: Part) -> None:
        self.parts.append(part)
        for fact in part.facts:
            self.facts[fact.id] = fact

    def add_marks(self, marks: Marks, *, are_assistants: bool) -> None:
        """Where resources disagree, the one with the model spans wins: its version is the release."""
        known = self.head.marks or {}
        if are_assistants and not self.head.has_assistants_marks:
            merged = known | marks
            self.head.has_assistants_marks = True
        else:
            merged = marks | known
        if merged != known:
            self.head.marks = merged
            self.has_new_marks = True

    def add(self, arriving: Iterable[Fact], tally: Tally) -> list[Fact]:
        """Takes copies of the facts that are news, and counts them. Returns those that found no room."""
        refused = []
        is_full = len(self.facts) >= MAX_WORK and max(map(_work_in, self.parts), default=0) >= MAX_WORK
        for fact in arriving:
            known = self.facts.get(fact.id)
            if known and fact.kind is Kind.UNSEEN:
                if events.merge(known, fact):
                    self.touched.add(fact.id)
            elif known and known.kind is not Kind.UNSEEN:
                continue
            elif is_full and (fact.request or fact.tool or fact.kind is Kind.UNSEEN):
                refused.append(fact)
            else:
                self._add_new(msgspec.structs.replace(fact), known, tally)
        return refused

    def _add_new(self, fact: Fact, logged: Fact | None, tally: Tally) -> None:
        self.facts[fact.id] = fact
        self.touched.add(fact.id)
        if logged:
            events.merge(fact, logged)
            fact.removed = logged.removed
        if fact.sender:
            tally.counts[fact.sender, SPANS] += 1
        if fact.problems:
            tally.count(fact.sender, fact.problems)
        elif not (fact.request or fact.kind is Kind.AGENT):
            fact.sender = 0  # nothing more will be counted for it

    def note_erased(self, people: Iterable[str]) -> None:
        digests = {digest(self.key + id) for id in people}
        self.head.erased_people = sorted(digests.union(self.head.erased_people))

    def _names_erased_person(self, marks: Marks | None) -> bool:
        ids = [id for mark, id in (marks or {}).items() if mark in (VISITOR, CONVERSATION)]
        return any(digest(self.key + id) in self.head.erased_people for id in ids)

    def erase_late_spans(self) -> None:
        """Those of an erased person, even if they turn out to be of another round."""
        is_all = self._names_erased_person(self.head.marks)
        for id in self.touched:
            fact = self.facts[id]
            if is_all or self._names_erased_person(fact.marks):
                fact.removed |= Removed.ROUND_TEXTS

    def _split(self) -> split.Split:
        if self.head.is_one_round:
            return split.as_one_round(list(self.facts.values()))
        if self.is_whole:
            return split.split(self.tree)
        unseen = {fact.id for fact in self.head.shared if fact.kind is Kind.UNSEEN}
        return split.split_window(self.tree, _ids(self.head.shared) - unseen)

    def _settle_ids(self, parts: list[Part]) -> None:
        has_first_round = not self.parts or any(not part.named_after for part in self.parts)
        if has_first_round:
            parts[0].named_after = 0
        for part in parts:
            if part.name and any(fact.trip for fact in part.own):
                part.name = None  # a blocked message leads nowhere

    def _number(self, part: Part, staged: Part | None) -> None:
        if staged and staged.number:
            part.number = staged.number
            return
        self.head.last_number += 1
        part.number = self.head.last_number

    def _is_same(self, part: Part, staged: Part) -> bool:
        own, nearby = _ids(part.own), _ids(part.nearby)
        if not self.touched.isdisjoint(own | nearby):
            return False
        return own == _ids(staged.own) and nearby == _ids(staged.nearby)

    def _has_news_for_all(self, shared: list[Fact], *, has_several: bool) -> bool:
        if self.has_new_marks or has_several != bool(self.head.part_count):
            return True
        ids = _ids(shared)
        return ids != _ids(self.head.shared) or not self.touched.isdisjoint(ids)

    def _note_awaited(self) -> None:
        """A span around several rounds bears on all of them, whatever its own time is."""
        rounds_by_span: Counter[int] = Counter()
        for part in self.parts:
            rounds_by_span.update({self.tree.place_of(fact).missing for fact in part.own})
        awaited = set(self.head.awaited)
        awaited.update(span for span, rounds in rounds_by_span.items() if span and rounds > 1)
        self.head.awaited = sorted(span for span in awaited if span not in self.facts)[:_MAX_AWAITED]

    def split_again(self) -> Resplit:
        """Splits the loaded facts into rounds anew, and compares these with the staged ones."""
        parts, shared = self._split()
        self._settle_ids(parts)
        unloaded = max(0, self.head.part_count - len(self.parts))
        has_several = unloaded + len(parts) > 1
        changes_all = not self.parts or self._has_news_for_all(shared, has_several=has_several)

        replaced = {(part.name, part.named_after): part for part in self.parts}
        changed = []
        for part in parts:
            identity = (part.name, part.named_after)
            staged = replaced.get(identity)
            if has_several:
                self._number(part, staged)
            if staged and not changes_all and self._is_same(part, staged):
                del replaced[identity]
            else:
                changed.append(part)

        self.parts = parts
        self.head.shared = shared
        self.head.part_count = unloaded + len(parts) if has_several else 0
        if has_several:
            self._note_awaited()
        return Resplit(changed, list(replaced.values()))
