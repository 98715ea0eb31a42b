"""Finds all the records of a visitor, of a conversation, or below one record.

The columns say which rows name a person, and each row names its parents.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from itertools import chain
from typing import Any, NamedTuple

from ..errors import InputError
from ..models import Call, Feedback, Round
from ..models.ids import split_id
from ..models.rules import Erasure, Scrub
from ..models.tables import BY_KIND, ROUNDS, Table, children_of, probe_sql
from ..redaction.credentials import scrub_id
from .batch import Batch, write
from .locks import Key
from .staged import Staging

BATCH_RECORDS = 300  # so few that no transaction holds up the account's other writes for long
_PROBES = 5000  # keys in one statement


class By(StrEnum):
    VISITOR = auto()
    CONVERSATION = auto()
    RECORD = auto()


class Subject(NamedTuple):
    by: By
    id: str


@dataclass
class Reach:
    """A family is a record's parts, then the record. Those that lead to the others come last."""

    families: list[list[Key]] = field(default_factory=list)
    absent: set[Key] = field(default_factory=set)  # reached, but with no row yet
    named: set[str] = field(default_factory=set)  # the visitor's or the conversation's id

    @property
    def size(self) -> int:
        return sum(map(len, self.families))

    def records(self) -> list[Key]:
        """Those that have a row."""
        return [key for key in chain.from_iterable(self.families) if key not in self.absent]

    def counts(self) -> Counter[str]:
        found = Counter(kind for kind, _ in self.records())
        return Counter({kind: found[kind] for kind in BY_KIND if found[kind]})

    def batches(self) -> Iterator[list[Key]]:
        """Only a large family is split, so work that is interrupted can find the rest again."""
        batch: list[Key] = []
        for family in self.families:
            if batch and len(batch) + len(family) > BATCH_RECORDS:
                yield batch
                batch = []
            for key in family:
                if len(batch) == BATCH_RECORDS:
                    yield batch
                    batch = []
                batch.append(key)
        if batch:
            yield batch


def _spellings(id: str) -> set[str]:
    """An id that holds a credential is stored without it, but 0.1.0 stored it whole."""
    id = id.replace("\0", "\ufffd")
    return {id, scrub_id(id)}


def _id_columns(table: Table[Any]) -> frozenset[str]:
    return frozenset(column for column, rule in table.rules.items() if rule.scrub is Scrub.ID)


def _keys(rows: Iterable[Any]) -> list[Key]:
    return [(row.kind, row.id) for row in rows]


def _ids(kind: str, keys: Iterable[Key]) -> list[str]:
    return [id for key_kind, id in keys if key_kind == kind]


class _Search:
    def __init__(self, batch: Batch, staging: Staging, spared: Collection[str]) -> None:
        self._batch = batch
        self._staging = staging
        self._part_tables = [table for kind, table in BY_KIND.items() if kind not in spared]

    async def _rows(self, table: Table[Any], by: str, keys: Iterable[str | None]) -> list[Any]:
        """With their ids and links alone."""
        wanted = sorted(set(filter(None, keys)))
        sql = probe_sql(table.name, table.selection(_id_columns(table)), by)
        rows = []
        for start in range(0, len(wanted), _PROBES):
            keys_now = wanted[start : start + _PROBES]
            records: list[Any] = await self._batch.db.fetch(sql, self._batch.account_id, keys_now)
            rows += table.rows(records)
        return rows

    async def _naming(self, way: Erasure, ids: Collection[str]) -> list[Any]:
        rows = []
        for table in BY_KIND.values():
            for column in table.columns_erased(way):
                rows += await self._rows(table, column, ids)
        return rows

    async def visitor(self, ids: set[str]) -> list[Key]:
        """Takes in the rounds that name nobody, if the visitor rated them or spoke in their conversation."""
        own = await self._naming(Erasure.FINDS_VISITOR, ids)
        ratings = [row for row in own if row.kind == Feedback.kind]
        rated_ids = {rating.rated_round_id for rating in ratings if rating.rated_round_id}
        rated = await self._rows(ROUNDS, "id", rated_ids)
        rated_ids -= {round.id for round in rated if round.visitor_id}

        rounds = [row for row in own if row.kind == Round.kind]
        rounds += [round for round in rated if not round.visitor_id]
        conversations = {round.conversation_id for round in rounds if round.conversation_id}
        neighbours = await self._naming(Erasure.FINDS_CONVERSATION, conversations)

        keys = _keys(row for row in neighbours if not getattr(row, "visitor_id", None))
        keys += [(Round.kind, id) for id in rated_ids]
        for rating in ratings:
            if rating.rated_call_id and not rating.rated_round_id:
                keys.append((Call.kind, rating.rated_call_id))
        for id in ids:
            staged = await self._staging.records_of(self._batch, visitor_id=id)
            keys += await self._without_others_rounds(staged, ids)
        return keys + _keys(own)

    async def _without_others_rounds(self, keys: set[Key], visitor_ids: set[str]) -> list[Key]:
        rounds = await self._rows(ROUNDS, "id", _ids(Round.kind, keys))
        others = _keys(round for round in rounds if round.visitor_id not in (None, *visitor_ids))
        return sorted(keys.difference(others))

    async def conversation(self, ids: set[str]) -> list[Key]:
        keys: list[Key] = []
        for id in ids:
            keys += await self._staging.records_of(self._batch, conversation_id=id)
        return keys + _keys(await self._naming(Erasure.FINDS_CONVERSATION, ids))

    async def record(self, public_id: str) -> list[Key]:
        kind, id = split_id(public_id)
        if kind not in BY_KIND:
            raise InputError("A record's id starts with its type, as in violation:x-1 or round:r-1001.")
        rows = await self._rows(BY_KIND[kind], "id", _spellings(id))
        if not rows:
            return [(kind, scrub_id(id))]
        return _keys(rows)

    async def with_parts(self, roots: list[Key]) -> Reach:
        families: dict[Key, list[Key]] = {root: [root] for root in roots}
        root_of = {root: root for root in families}
        absent = set(families)
        for kind, table in BY_KIND.items():  # parents first
            found = await self._rows(table, "id", _ids(kind, families))
            absent.difference_update(_keys(found))
            ids = _ids(kind, root_of)
            for part_table, parent in children_of(kind, self._part_tables):
                for part in await self._rows(part_table, parent.indexed_column, ids):
                    key = part.kind, part.id
                    root = root_of.get((kind, getattr(part, parent.column)))
                    if root and key not in root_of:
                        root_of[key] = root
                        families[root].append(key)
        return Reach([family[::-1] for family in families.values()], absent)


async def find(account_id: int, subject: Subject, staging: Staging, spared: Collection[str] = ()) -> Reach:
    """It only reads. Records of the `spared` kinds are not taken in as parts of others."""

    async def work(batch: Batch) -> Reach:
        search = _Search(batch, staging, spared)
        if subject.by is By.RECORD:
            return await search.with_parts(await search.record(subject.id))
        ids = _spellings(subject.id)
        if subject.by is By.VISITOR:
            reach = await search.with_parts(await search.visitor(ids))
        else:
            reach = await search.with_parts(await search.conversation(ids))
        reach.named = ids
        return reach

    return await write(account_id, work)


async def load(batch: Batch, keys: Collection[Key]) -> list[Any]:
    """The rows that exist. The batch must have the account to itself."""
    rows: list[Any] = []
    for kind, table in BY_KIND.items():
        found = await batch.load(table, _ids(kind, keys))
        rows += found.values()
    return rows
