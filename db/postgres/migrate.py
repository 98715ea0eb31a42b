"""Brings a database to this version's schema."""

from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from tortoise.transactions import in_transaction

from ..errors import InputError, RoundlogError
from . import citus
from .binaries import OLDEST_MAJOR
from .connection import MIGRATIONS, Connection, Pool, outages
lazy from .migrator import Migrator

HISTORY = "tortoise_migrations"
_LOCK = 0x526F756E646C6F67  # "Roundlog"

_ABOUT_SERVER = """
    SELECT current_setting('server_encoding') AS encoding, current_schema() AS schema,
        current_setting('server_version_num')::int / 10000 AS major"""
# The extensions may be in a schema that is not on the search path, as at Supabase.
_SEARCH_PATH = """
    SELECT set_config('search_path', concat_ws(', ', $1::text, string_agg(schema, ', ')), true)
    FROM pg_extension, CAST(extnamespace::regnamespace AS text) AS schema
    WHERE extname IN ('pg_trgm', 'btree_gin')"""


def known_migrations() -> set[str]:
    folder = import_module(MIGRATIONS).__path__
    return {module.name for module in iter_modules(folder)}


def refuse_newer(applied: Collection[str], what: str) -> None:
    newer = set(applied) - known_migrations()
    if newer:
        raise RoundlogError(f"{what} is from a newer Roundlog (migration {max(newer)}); upgrade Roundlog.")


async def applied_migrations(db: Connection) -> set[str]:
    if not await db.fetchval("SELECT to_regclass($1)::text", HISTORY):
        return set()
    rows = await db.fetch(f"SELECT name FROM {HISTORY} WHERE app = 'roundlog'")
    applied = {row["name"] for row in rows}
    refuse_newer(applied, "This database")
    return applied


async def tables_after(applied: Collection[str], *, by_account: bool = False) -> list[str]:
    """The tables that these migrations leave; `by_account`, only those that Citus distributes."""
    models = await Migrator().models_after(applied)
    if by_account:
        models = [model for model in models if "account_id" in model.fields]
    return [model.table for model in models]


def listed(names: Iterable[str]) -> str:
    """Tables or columns, for a statement."""
    return ", ".join(f'"{name}"' for name in names)


class Schema:
    """Roundlog's tables, within a transaction that no other process changes them in."""

    def __init__(self, client: Any, db: Connection, applied: set[str]) -> None:
        self._client = client
        self.db = db
        self.applied = applied

    async def apply(self, wanted: set[str]) -> None:
        await Migrator(self._client).apply(wanted - self.applied)
        self.applied = self.applied | wanted

    async def upgrade(self) -> None:
        if self.applied == known_migrations():
            return
        await self.apply(known_migrations())
        if await citus.is_distributed(self.db):
            await self.distribute()

    async def distribute(self) -> int:
        return await citus.distribute(self.db, await tables_after(self.applied, by_account=True))

    async def drop(self) -> None:
        tables = listed(await tables_after(self.applied))
        await self.db.execute(f"DROP TABLE {tables}; DELETE FROM {HISTORY} WHERE app = 'roundlog'")
        self.applied = set()


async def _check_server(db: Connection) -> None:
    [server] = await db.fetch(_ABOUT_SERVER)
    if server["major"] < OLDEST_MAJOR:
        raise RoundlogError(f"Roundlog needs PostgreSQL {OLDEST_MAJOR} or newer, not {server['major']}.")
    if server["encoding"] != "UTF8":
        raise RoundlogError(f"The database's encoding must be UTF8, not {server['encoding']}.")
    if server["schema"] is None:
        raise InputError("No schema on the database's `search_path` exists and is open to this user.")


async def _home_schema(db: Connection, applied: set[str]) -> object:
    """Quoted. New tables go where the old ones are, which need not be first on the search path."""
    if not applied:
        return await db.fetchval("SELECT quote_ident(current_schema())")
    sql = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass($1)"
    return await db.fetchval(sql, HISTORY)


@asynccontextmanager
async def changing_schema() -> AsyncIterator[Schema]:
    """All or nothing, and safe when several servers start at the same moment."""
    with outages():
        async with in_transaction(Pool.ADMIN.value) as client:
            async with client.acquire_connection() as db:  # held no longer, since Tortoise needs it too
                await _check_server(db)
                await db.execute("SELECT pg_advisory_xact_lock($1)", _LOCK)
            applied = await applied_migrations(db)
            await db.execute(_SEARCH_PATH, await _home_schema(db, applied))
            yield Schema(client, db, applied)


async def migrate() -> None:
    async with changing_schema() as schema:
        await schema.upgrade()


async def distribute() -> int:
    """Returns how many tables it distributed. Accounts, tokens and prices stay on the coordinator."""
    async with changing_schema() as schema:
        if not await citus.is_installed(schema.db):
            raise InputError("This database has no Citus; run CREATE EXTENSION citus in it first.")
        return await schema.distribute()
