"""Takes the texts out of erased and expired rows, and keeps them out of whatever arrives for those later.

What goes is declared on the columns, and what goes with a record follows from the rows' parents.
"""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cache
from typing import Any

from ..models import OWNED, Attempt, Owned, Recorded
from ..models.erasure import ErasureMark
from ..models.ids import public_id
from ..models.rules import Erasure, Scrub
from ..models.tables import BY_KIND, Table, changed, children_of, table_of
from ..postgres.connection import Connection
from .changes import Attempts, Changes, ChangeSet

ERASED = "[erased]"  # in place of a person's id inside a name
RETENTION = ""  # the key of retention's mark
MARKS = table_of(ErasureMark)

_SHORTEST_ID_IN_NAME = 3  # a shorter id names nobody, and would match by chance
_SENT = (Erasure.TAKEN, Erasure.FINDS_VISITOR, Erasure.FINDS_CONVERSATION)
_ALL = (*_SENT, Erasure.TAKEN_ONCE)  # also what the team wrote, which it may write anew
# Parts that are no records, such as triage history. Attempts are blanked in memory with their call.
_PARTS = [table_of(model) for model in OWNED if not issubclass(model, Recorded | Attempt)]


@cache
def _taken(table: Table[Any], ways: tuple[Erasure, ...]) -> list[str]:
    return table.columns_erased(*ways)


@cache
def _kept_names(table: Table[Any]) -> list[str]:
    """Not the ids of records, by which a resent one is known."""
    kept = table.columns_erased(Erasure.KEPT)
    return [column for column in kept if table.rules[column].scrub is Scrub.NAME]


def _empty(row: Owned, ways: tuple[Erasure, ...]) -> None:
    for column in _taken(row.table, ways):
        if isinstance(getattr(row, column), list):
            setattr(row, column, [])
        else:
            setattr(row, column, None)


def _people_pattern(people: Iterable[str]) -> re.Pattern[str] | None:
    """Finds an id as a word of its own: not inside a longer id or a mark, nor as a label's name."""
    ids = sorted((id for id in people if len(id) >= _SHORTEST_ID_IN_NAME), key=len, reverse=True)
    if not ids:
        return None
    return re.compile(rf"(?<![\w\[])(?:{'|'.join(map(re.escape, ids))})(?![\w]|[=.-]\w)")


def _remove_people(row: Recorded, pattern: re.Pattern[str]) -> None:
    for column in _kept_names(row.table):
        value = getattr(row, column)
        if isinstance(value, list):
            setattr(row, column, [pattern.sub(ERASED, item) for item in value])
        elif value:
            setattr(row, column, pattern.sub(ERASED, value))


def _keep_removed_people(row: Recorded, old: Recorded) -> None:
    """A newer snapshot does not bring a person's id back into a name."""
    for column in _kept_names(row.table):
        before = getattr(old, column)
        if ERASED in str(before):
            setattr(row, column, before)


async def leave_marks(db: Connection, account_id: int, public_ids: Collection[str]) -> None:
    """For erased records that have no row, or are about to lose it."""
    if public_ids:
        await db.execute(
            "INSERT INTO erasure_mark (account_id, key) SELECT $1::int, unnest($2::text[])"
            " ON CONFLICT DO NOTHING",
            account_id,
            sorted(public_ids),
        )


class Blanking:
    """Of one transaction. It must hold its locks before `load`."""

    def __init__(self, changes: ChangeSet) -> None:
        self._changes = changes
        self._people = _people_pattern(changes.people)
        self._texts_since: datetime | None = None
        self._marked: set[str] = set()

    async def load(self) -> None:
        db, account_id = self._changes.db, self._changes.account_id
        # Retention's key sorts first, so two rows tell whether there is any other.
        marks = await db.fetch(
            "SELECT key, before FROM erasure_mark WHERE account_id = $1 ORDER BY key LIMIT 2", account_id
        )
        first_marks = {mark["key"]: mark["before"] for mark in marks}
        self._texts_since = first_marks.pop(RETENTION, None)
        if not first_marks:
            return  # as in most accounts
        keys = set()
        for changes in self._changes.by_kind.values():
            for row in changes.rows():
                keys.update(self._lineage(row))
        self._marked = {mark.key for mark in await MARKS.lookup(db, account_id, keys, by="key")}

    @staticmethod
    def _lineage(row: Recorded) -> list[str]:
        """The public ids of the row and its parents."""
        ids = [public_id(row)]
        for parent in row.table.parents:
            if parent_id := getattr(row, parent.column):
                ids.append(f"{parent.kind}:{parent_id}")
        return ids

    def _is_erased(self, row: Recorded, old: Recorded | None) -> bool:
        if row.erased or (old and old.erased):
            return True
        for parent in row.table.parents:
            parent_row = self._changes.by_kind[parent.kind].get(getattr(row, parent.column))
            if parent_row and parent_row.erased:
                return True
        return bool(self._marked) and not self._marked.isdisjoint(self._lineage(row))

    def _is_expired(self, row: Recorded) -> bool:
        if self._texts_since is None:
            return False
        dated: datetime | None = getattr(row, row.dated_by)
        return dated is not None and dated < self._texts_since

    async def blank(self, changes: Changes[Any]) -> set[str]:
        """Blanks the table's changed rows where that is due. Returns the ids of the newly erased."""
        rows = changes.rows()
        for parent in changes.table.parents:
            parent_ids = (getattr(row, parent.column) for row in rows)
            await self._changes.by_kind[parent.kind].fetch(filter(None, parent_ids))
        newly_erased = set()
        for row in rows:
            old = changes.stored[row.id]
            row.erased = self._is_erased(row, old)
            if not (row.erased or self._is_expired(row)):
                continue
            if row.erased and not (old and old.erased):
                newly_erased.add(row.id)
                self._changes.cleared.add((row.kind, row.id))
            is_cleared_now = (row.kind, row.id) in self._changes.cleared
            _empty(row, _ALL if is_cleared_now else _SENT)
            if row.erased and old:
                _keep_removed_people(row, old)
            if row.erased and self._people:
                _remove_people(row, self._people)
        return newly_erased

    async def blank_all(self) -> None:
        """Goes from parents to their parts, and takes in the stored parts of what is newly erased."""
        for kind, changes in self._changes.by_kind.items():
            newly_erased = await self.blank(changes)
            if not newly_erased:
                continue
            for table, parent in children_of(kind, BY_KIND.values()):
                parts = self._changes.by_kind[table.model.kind]
                for part in await parts.linked(parent.indexed_column, newly_erased):
                    if getattr(part, parent.column) in newly_erased and not part.erased:
                        parts.edit(part)
                await parts.guard()

    def blank_attempts(self) -> None:
        for call in self._changes.calls.rows():
            if call.erased or self._is_expired(call):
                attempts = self._changes.attempts[call.id]
                copies = [changed(attempt) for attempt in attempts.after]
                for attempt in copies:
                    _empty(attempt, _ALL)
                self._changes.attempts[call.id] = Attempts(attempts.before, copies)

    async def save(self) -> None:
        """Blanks the parts that are no records, and marks the erased rows that go."""
        gone = []
        for kind, changes in self._changes.by_kind.items():
            for old, new in changes.pairs():
                if old and old.erased and not new:
                    gone.append(public_id(old))
            cleared_ids = [id for id in changes.wanted if (kind, id) in self._changes.cleared]
            if cleared_ids:
                await self._blank_parts(kind, cleared_ids)
        await leave_marks(self._changes.db, self._changes.account_id, gone)

    async def _blank_parts(self, kind: str, ids: list[str]) -> None:
        keys = [(self._changes.account_id, id) for id in ids]
        for table, parent in children_of(kind, _PARTS):
            emptied = ", ".join(f'"{column}" = DEFAULT' for column in _taken(table, _ALL))
            if emptied:
                where = f'account_id = $1 AND "{parent.indexed_column}" = $2'
                await self._changes.db.executemany(f'UPDATE "{table.name}" SET {emptied} WHERE {where}', keys)
