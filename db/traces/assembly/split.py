"""Shares a trace's spans out among its rounds. What one trace has of one round is a part."""

from bisect import bisect_right
from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

from ..facts import ROUND, RUNS, SECOND, Fact, Kind, Staged, in_order
from .boundaries import Group, groups_of
from .tree import Tree

_LONG_LIVED = 10 * 60 * SECOND  # a span that outlasts this, and is in no round, is the whole trace's
_SHARED = -1


class Part(Staged):
    own: list[Fact]
    nearby: list[Fact] = []  # the spans that are in no round as yet, and closest to this one in time
    name: str | None = None  # the id that the sender gave the round
    named_after: int = 0  # else the span that gives it its id; zero for the trace's first round
    opens: int = 0
    number: int = 0  # of its row, in a trace of several rounds

    @property
    def facts(self) -> list[Fact]:
        return self.own + self.nearby if self.nearby else self.own


class Split(NamedTuple):
    parts: list[Part]  # oldest first, and at least one
    shared: list[Fact]  # the spans around several rounds


def _name(facts: list[Fact], round: int = 0) -> str | None:
    """The id that the sender gave the round: the one with the digest `round`, or else the earliest."""
    naming = [fact for fact in facts if fact.marks and ROUND in fact.marks]
    for fact in sorted(naming, key=in_order):
        if fact.marks and round in (0, fact.round):
            return fact.marks[ROUND]
    return None


def _owners(groups: list[Group], tree: Tree, known_shared: Collection[int]) -> dict[int, int]:
    """For each step and each span around one: the number of its group, or _SHARED."""
    owners = dict.fromkeys(known_shared, _SHARED)
    for number, group in enumerate(groups):
        for step in group.steps:
            owner = number
            for span in tree.ancestors(step.fact):
                if owners.get(span.id) in (owner, _SHARED):
                    break
                if span.id in owners:
                    owner = _SHARED
                owners[span.id] = owner
    for number, group in enumerate(groups):  # a step stays in its round, whatever is inside it
        for step in group.steps:
            owners[step.fact.id] = number
    return owners


class _Sharing:
    def __init__(self, groups: list[Group], tree: Tree, known_shared: Collection[int]) -> None:
        self._tree = tree
        self._owners = _owners(groups, tree, known_shared)
        self._tops: dict[int, Fact] = {}
        self._by_group = [self._part_of(number, group) for number, group in enumerate(groups)]
        self._ends = {}
        for part, group in zip(self._by_group, groups, strict=True):
            self._ends[part.named_after] = group.steps[-1].end
        self.split = Split(sorted(self._by_group, key=attrgetter("opens", "named_after")), [])
        self._opens = [part.opens for part in self.split.parts]

    def _part_of(self, number: int, group: Group) -> Part:
        first = group.steps[0].fact
        around = [span for span in self._tree.ancestors(first) if self._owners.get(span.id) == number]
        runs = [span for span in around if span.kind in RUNS]
        return Part(
            [],
            name=_name([step.fact for step in group.steps] + around, group.round),
            named_after=runs[-1].id if runs else first.id,
            opens=min(span.start for span in (first, *around)),
        )

    def _top(self, fact: Fact) -> Fact:
        """The nearest span that has a round, else the outermost one that is not shared."""
        if fact.id in self._owners:
            return fact
        path = [fact]
        for span in self._tree.ancestors(fact):
            if self._owners.get(span.id) == _SHARED:
                break
            path.append(self._tops.get(span.id, span))
            if span.id in self._owners or span.id in self._tops:
                break
        for span in path:
            self._tops[span.id] = path[-1]
        return path[-1]

    def _nearest(self, top: Fact) -> Part:
        """The round that is running when the span starts, else the one that is closer in time."""
        parts = self.split.parts
        position = max(0, bisect_right(self._opens, top.start) - 1)
        if position + 1 == len(parts):
            return parts[position]
        before, after = parts[position], parts[position + 1]
        since = top.start - self._ends[before.named_after]
        until = after.opens - top.end
        return after if since > max(until, 0) else before

    def add(self, fact: Fact) -> None:
        top = self._top(fact)
        owner = self._owners.get(top.id)
        is_rating_of_unseen_span = fact.kind is Kind.UNSEEN and fact.thumb  # its time says nothing
        if owner == _SHARED or is_rating_of_unseen_span:
            self.split.shared.append(fact)
        elif owner is not None:
            self._by_group[owner].own.append(fact)
        elif fact.request or fact.tool:
            self._nearest(top).own.append(fact)
        elif fact.end - fact.start > _LONG_LIVED:
            self.split.shared.append(fact)
        else:
            self._nearest(top).nearby.append(fact)


def as_one_round(facts: list[Fact], round: int = 0) -> Split:
    own = [fact for fact in facts if fact.kind is not Kind.UNSEEN]
    unseen = []
    if len(own) < len(facts):
        unseen = [fact for fact in facts if fact.kind is Kind.UNSEEN]
    return Split([Part(own, unseen, _name(own, round))], [])


def _is_one_run(facts: list[Fact], tree: Tree) -> bool:
    """The usual case, which needs no closer look: all is inside one run that shows its message."""
    runs = set()
    visitors = set()
    for fact in facts:
        if fact.round or fact.trip:
            return False
        if fact.visitor:
            visitors.add(fact.visitor)
        if fact.request:
            runs.add(tree.place_of(fact).run_with_message)
    return len(runs) == 1 and 0 not in runs and len(visitors) <= 1


def _shared_out(groups: list[Group], tree: Tree, known_shared: Collection[int]) -> Split:
    sharing = _Sharing(groups, tree, known_shared)
    for fact in tree.facts.values():
        sharing.add(fact)
    return sharing.split


def split(tree: Tree) -> Split:
    facts = list(tree.facts.values())
    if _is_one_run(facts, tree):
        return as_one_round(facts)
    groups = groups_of(facts, tree)
    if len(groups) > 1:
        return _shared_out(groups, tree, ())
    return as_one_round(facts, groups[0].round if groups else 0)


def split_window(tree: Tree, known_shared: Collection[int]) -> Split:
    """For a tree that has only some successive rounds of its trace, and the spans that all of them share."""
    facts = list(tree.facts.values())
    groups = groups_of(facts, tree)
    return _shared_out(groups, tree, known_shared) if groups else as_one_round(facts)
