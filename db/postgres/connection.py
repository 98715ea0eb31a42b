"""Tortoise's connection pools, each set up for one kind of work."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from enum import StrEnum
from typing import Any

import asyncpg
from tortoise import Tortoise, connections
from tortoise.exceptions import DBConnectionError, TransactionManagementError

from ..errors import UnavailableError
from ..settings import load_settings
from . import pools
from .pools import Purpose
from .sessions import Connection as Connection
from .sessions import Setting
from .urls import CONNECT_SECONDS as CONNECT_SECONDS

READ_SECONDS = 10
MIGRATIONS = "roundlog.db.migrations"
APP = {"models": ["roundlog.db.models"], "migrations": MIGRATIONS}

log = logging.getLogger("roundlog")
log.addHandler(logging.NullHandler())  # a command prints its error, and has no log


class Pool(StrEnum):
    ADMIN = "default"  # accounts, tokens, migrations
    WRITE = "write"
    KEYS = "keys"  # reads by key, where one plan suits every value
    LISTS = "lists"  # filtered reads, planned anew since a rare value needs another plan than a common one
    REPLICA_KEYS = "replica_keys"  # these two exist only with a replica
    REPLICA_LISTS = "replica_lists"


_ALWAYS = [
    Setting("jit", "off"),
    Setting("timezone", "UTC"),
    # Writers take a lock and then read, so each statement must see what was committed before it.
    Setting("default_transaction_isolation", "read committed"),
]
# Citus cannot route most statements without their values. Its library loads with the server, so a session
# that began before `roundlog distribute` knows too.
_ONE_PLAN = [
    Setting("plan_cache_mode", "force_generic_plan", "current_setting('citus.version', true) IS NULL"),
    Setting("enable_seqscan", "off"),
    Setting("enable_bitmapscan", "off"),
    Setting("enable_sort", "off"),
]
_FRESH_PLAN = [Setting("plan_cache_mode", "force_custom_plan")]
_READ = [
    *_ALWAYS,
    Setting("statement_timeout", f"{READ_SECONDS}s"),
    Setting("random_page_cost", "1.1"),
    Setting("work_mem", "32MB"),
]
# A commit must reach the disk whatever the server's default; a stricter default stays. A writer that
# is cut off must not hold its locks for long.
_WRITE = [
    *_ALWAYS,
    Setting("synchronous_commit", "on", "current_setting('synchronous_commit') = 'off'"),
    Setting("idle_in_transaction_session_timeout", "60s"),
]
_NO_TIME_LIMIT = [Setting("lock_timeout", "0"), Setting("statement_timeout", "0")]


def _writers(budget: int) -> int:
    return 2 if budget >= 12 else 1


def _key_readers(budget: int) -> int:
    return (budget - 2 * _writers(budget)) // 2


def _list_readers(budget: int) -> int:
    return budget - 2 * _writers(budget) - _key_readers(budget)


_READ_PATIENCE = READ_SECONDS + CONNECT_SECONDS
_PURPOSES = {
    Pool.ADMIN: Purpose([*_WRITE, *_NO_TIME_LIMIT], _writers, patience=None),
    Pool.WRITE: Purpose([*_WRITE, *_ONE_PLAN, Setting("lock_timeout", "20s")], _writers, patience=120),
    Pool.KEYS: Purpose([*_READ, *_ONE_PLAN], _key_readers, _READ_PATIENCE),
    Pool.LISTS: Purpose([*_READ, *_FRESH_PLAN], _list_readers, _READ_PATIENCE),
}
ON_REPLICA = {Pool.KEYS: Pool.REPLICA_KEYS, Pool.LISTS: Pool.REPLICA_LISTS}

_FAULTS = (
    OSError,
    DBConnectionError,
    TransactionManagementError,  # Tortoise's name for a write to a standby, among others
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.DataCorruptedError,
    asyncpg.IndexCorruptedError,
    asyncpg.LockNotAvailableError,
    asyncpg.TransactionRollbackError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.TargetServerAttributeNotMatched,
)


def tortoise_config(url: str, replica_url: str | None = None) -> dict[str, Any]:
    budget = load_settings().pool_size

    def config(url: str, purpose: Purpose) -> dict[str, Any]:
        return {"engine": pools.__name__, "credentials": {"url": url, "purpose": purpose, "budget": budget}}

    configs = {pool.value: config(url, purpose) for pool, purpose in _PURPOSES.items()}
    if replica_url:
        for pool, twin in ON_REPLICA.items():
            configs[twin.value] = config(replica_url, _PURPOSES[pool])
    return {"connections": configs, "apps": {"roundlog": APP}}


@asynccontextmanager
async def connected(url: str, replica_url: str | None = None) -> AsyncIterator[None]:
    """Makes the pools available to the whole process. They connect on first use."""
    context = await Tortoise.init(tortoise_config(url, replica_url), _enable_global_fallback=True)
    try:
        yield
    finally:
        await context.close_connections()


def client(pool: Pool) -> Any:
    return connections.get(pool.value)


def has_replica() -> bool:
    return Pool.REPLICA_KEYS.value in connections.db_config


def unavailable(fault: BaseException) -> UnavailableError:
    """Logs the fault's type and SQLSTATE, but not its message, which may quote a row."""
    if isinstance(fault.__cause__, asyncpg.PostgresError) and not isinstance(fault, asyncpg.PostgresError):
        fault = fault.__cause__
    fields = {"type": type(fault).__name__, "sqlstate": getattr(fault, "sqlstate", None)}
    log.warning("The database failed", extra={"fields": fields})
    if isinstance(fault, asyncpg.DiskFullError):
        return UnavailableError("The database's disk is full.")
    return UnavailableError("The database is not available; try again shortly.")


@contextmanager
def outages() -> Iterator[None]:
    """Turns the many ways in which a database can be away or broken into one error."""
    try:
        yield
    except _FAULTS as fault:
        raise unavailable(fault) from fault


async def ping(pool: Pool = Pool.ADMIN, seconds: float | None = CONNECT_SECONDS) -> None:
    """Raises UnavailableError unless the pool's server answers in that time."""
    with outages():
        async with asyncio.timeout(seconds), client(pool).acquire_connection() as db:
            await db.execute("SELECT 1")
