"""The rows that a transaction has seen, and what it wants them to become."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from ..models import Attempt, Call, Feedback, Job, Recorded, Round, ToolRun, Violation
from ..models.tables import BY_KIND, Table, changed
from ..postgres.connection import Connection
from .locks import CollisionError, Key, Locks, guards_of


class Changes[Row: Recorded]:
    """Those of one table."""

    def __init__(self, table: Table[Row], db: Connection, account_id: int, locks: Locks) -> None:
        self.table = table
        self.db = db
        self.account_id = account_id
        self.stored: dict[str, Row | None] = {}  # None: known to be absent
        self.wanted: dict[str, Row | None] = {}  # None: to be deleted
        self._locks = locks
        self._unguarded: dict[str, Row] = {}  # read without their locks, so they may have changed since

    def _remember(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if row.id in self.stored:
                continue
            self.stored[row.id] = row
            if not self._locks.holds(guards_of(row)):
                self._unguarded[row.id] = row

    async def fetch(self, ids: Iterable[str]) -> None:
        missing = set(ids).difference(self.stored)
        self._remember(await self.table.lookup(self.db, self.account_id, missing))
        self.stored.update(dict.fromkeys(missing.difference(self.stored)))

    async def linked(self, by: str, keys: Collection[str]) -> list[Row]:
        """The rows whose column `by` will be one of the keys once the changes are saved."""
        if not keys:
            return []
        stored = await self.table.lookup(self.db, self.account_id, keys, by)
        self._remember(stored)
        kept = [row for row in stored if row.id not in self.wanted]
        return kept + [row for row in self.wanted.values() if row and getattr(row, by) in keys]

    def get(self, id: str | None) -> Row | None:
        """The row as it will be. It must have been fetched or put."""
        if id is None:
            return None
        return self.wanted[id] if id in self.wanted else self.stored[id]

    def edit(self, row: Row) -> Row:
        """The version of the row that will be saved. It may be changed in place."""
        wanted = self.wanted.get(row.id)
        if wanted is None:
            wanted = self.wanted[row.id] = changed(row)
        return wanted

    async def take_in(self, by: str, keys: Collection[str]) -> None:
        """Adds the linked rows to those that were put, so that they can change with their parent."""
        for row in await self.linked(by, keys):
            self.edit(row)
        await self.guard()

    def rows(self) -> list[Row]:
        """The rows that were put. They may be changed in place."""
        return [row for row in self.wanted.values() if row]

    def pairs(self) -> list[tuple[Row | None, Row | None]]:
        """Each row that changes, before and after."""
        stored = self.stored
        return [(stored[id], row) for id, row in self.wanted.items() if stored[id] != row]

    async def guard(self) -> None:
        """Takes the missing locks for the rows that change, and checks that nobody was quicker."""
        ids = self._unguarded.keys() & self.wanted.keys()
        if not ids:
            return
        seen = {id: self._unguarded.pop(id) for id in ids}
        await self._locks.take(key for row in seen.values() for key in guards_of(row))
        current = await self.table.lookup(self.db, self.account_id, ids)
        if {row.id: row for row in current} != seen:
            raise CollisionError

    async def save(self) -> None:
        """Writes a changed row by deleting and inserting it."""
        ids = [id for id in sorted(self.wanted) if self.stored[id] != self.wanted[id]]
        await self.table.delete(self.db, self.account_id, [id for id in ids if self.stored[id]])
        await self.table.insert(self.db, list(filter(None, map(self.wanted.get, ids))))


class Attempts(NamedTuple):
    """Of one call, oldest first."""

    before: Sequence[Attempt]
    after: Sequence[Attempt]


class ChangeSet:
    """Those of all tables."""

    def __init__(self, db: Connection, account_id: int, locks: Locks) -> None:
        self.db = db
        self.account_id = account_id
        self.locks = locks
        self.by_kind: dict[str, Changes[Any]] = {}
        for kind, table in BY_KIND.items():
            self.by_kind[kind] = Changes(table, db, account_id, locks)
        self.rounds: Changes[Round] = self.by_kind[Round.kind]
        self.jobs: Changes[Job] = self.by_kind[Job.kind]
        self.calls: Changes[Call] = self.by_kind[Call.kind]
        self.tool_runs: Changes[ToolRun] = self.by_kind[ToolRun.kind]
        self.feedbacks: Changes[Feedback] = self.by_kind[Feedback.kind]
        self.violations: Changes[Violation] = self.by_kind[Violation.kind]
        self.attempts: dict[str, Attempts] = {}  # by the id of each call in `calls.wanted`
        self.cleared: set[Key] = set()  # rows that lose the team's texts too; see `blanking`
        self.people: set[str] = set()  # the ids of the visitor and conversations that are being erased
