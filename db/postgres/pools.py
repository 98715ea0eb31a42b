"""The pool behind each of Tortoise's connections. It waits while the server is full."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import asyncpg
from tortoise import connections
from tortoise.backends.asyncpg.client import AsyncpgDBClient, TransactionWrapper
from tortoise.backends.base.client import TransactionalDBClient, TransactionContext, TransactionContextPooled

from ..settings import SMALLEST_POOL_SIZE
from .sessions import Connection, Setting, connect, inspect_server
from .shares import Shares
from .urls import parse_url

_BUDGET = 20
# In session mode, each of ours keeps one of the pooler's, and PgBouncer has 20 for all processes by default.
_BUDGET_WITH_POOLER = 10
_WAIT_SECONDS = 20
_RETRY_SECONDS = 0.05
_IDLE_SECONDS = 300
_IDLE_SECONDS_IF_SCARCE = 3


@dataclass(frozen=True)
class Purpose:
    settings: list[Setting]
    size: Callable[[int], int]  # its part of a process's budget of connections
    patience: float | None  # seconds to wait for an answer


class WaitingPool:
    """What Tortoise uses of asyncpg's pool. The real one is made on first use."""

    def __init__(self, url: str, purpose: Purpose, budget: int | None) -> None:
        self._address = parse_url(url)
        self._purpose = purpose
        self._budget = budget
        self._pool: asyncpg.Pool[asyncpg.Record] | None = None
        self._opening = asyncio.Lock()
        self.shares = Shares(1)  # until the server has said what it allows

    async def _open(self) -> asyncpg.Pool[asyncpg.Record]:
        async with self._opening:
            if not self._pool:
                self._pool = await self._create()
                self.shares.add(self._pool.get_max_size() - 1)
            return self._pool

    async def _create(self) -> asyncpg.Pool[asyncpg.Record]:
        server = await inspect_server(self._address)
        wanted = self._budget or (_BUDGET_WITH_POOLER if server.has_pooler else _BUDGET)
        # Half of what the server allows is left to other processes: the ingest workers, and commands.
        allowed = server.max_connections // 2
        budget = max(SMALLEST_POOL_SIZE, min(wanted, allowed))
        idle_seconds = _IDLE_SECONDS_IF_SCARCE if allowed <= wanted else _IDLE_SECONDS

        async def new_connection(*args: Any, **options: Any) -> Connection:
            return await connect(self._address, server, self._purpose.settings, self._purpose.patience)

        async def keep_settings(connection: Connection) -> None:
            """In place of asyncpg's reset, which costs a round trip too."""

        return await asyncpg.create_pool(
            min_size=0,
            max_size=self._purpose.size(budget),
            connect=new_connection,
            reset=keep_settings,
            max_inactive_connection_lifetime=idle_seconds,
        )

    async def acquire(self) -> Any:
        deadline = time.monotonic() + _WAIT_SECONDS
        pause = _RETRY_SECONDS
        while True:
            try:
                pool = self._pool or await self._open()
                return await pool.acquire()
            except asyncpg.TooManyConnectionsError:
                if time.monotonic() > deadline:
                    raise
            await self._make_room()
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.5)

    async def _make_room(self) -> None:
        for client in connections.all():
            if isinstance(client, Client) and client.pool is not self:
                await client.pool.close_idle()

    async def close_idle(self) -> None:
        while self._pool and self._pool.get_idle_size():
            async with self._pool.acquire() as connection:
                await connection.close()

    async def release(self, connection: Any) -> None:
        if self._pool:
            await self._pool.release(connection)

    async def close(self) -> None:
        if self._pool:
            await self._pool.close()

    def terminate(self) -> None:
        if self._pool:
            self._pool.terminate()


class _Transaction(TransactionContextPooled):
    async def __aenter__(self) -> TransactionalDBClient:
        """Tortoise keeps the connection for ever if BEGIN fails or is cancelled."""
        try:
            return await super().__aenter__()
        except BaseException:
            if hasattr(self, "token"):
                connections.reset(self.token)
                self.client._connection.terminate()
            raise

    async def __aexit__(self, kind: Any, error: Any, traceback: Any) -> None:
        """Tortoise skips the rollback after one kind of error, which a write to a standby raises."""
        await super().__aexit__(Exception if kind else None, error, traceback)


class Client(AsyncpgDBClient):
    def __init__(self, url: str, purpose: Purpose, budget: int | None, **options: Any) -> None:
        super().__init__(**options)
        self.pool = WaitingPool(url, purpose, budget)

    async def create_pool(self, **options: Any) -> Any:
        return self.pool

    def _in_transaction(self) -> TransactionContext:
        return _Transaction(TransactionWrapper(self), self._pool_init_lock)


client_class = Client  # how Tortoise finds it
