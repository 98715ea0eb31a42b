"""Connections that have their settings, whether or not a pooler stands before the server.

A direct connection is set up once. A pooler such as PgBouncer may run each transaction on another of the
server's connections, which other applications use too. There every statement runs in a transaction, whose
settings end with it, and no statement stays prepared.
"""

import socket
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import asyncpg

from .urls import Address

if TYPE_CHECKING:
    Connection = asyncpg.Connection[asyncpg.Record]
else:
    Connection = asyncpg.Connection

_CACHED_STATEMENTS = 500
# A limit of -1 is none. `least` passes over nulls.
_ABOUT_SERVER = """
    SELECT pg_backend_pid() AS pid, least(
        current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
        (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()),
        (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user)
    ) AS max_connections"""


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    condition: str = "true"  # SQL


@dataclass(frozen=True)
class Server:
    has_pooler: bool
    max_connections: int


async def inspect_server(address: Address) -> Server:
    db = await asyncpg.connect(**address.arguments, statement_cache_size=0)
    try:
        async with db.transaction():
            [about] = await db.fetch(_ABOUT_SERVER)
        # A pooler greets each client with a process id of its own making.
        return Server(about["pid"] != db.get_server_pid(), about["max_connections"])
    finally:
        await db.close()


def _literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("'", "''")
    return f"E'{escaped}'"


def _set_up(from_url: Mapping[str, str], own: list[Setting], *, local: bool) -> str:
    settings = [Setting(name, value) for name, value in from_url.items()] + own
    calls = []
    for setting in settings:
        call = f"set_config({_literal(setting.name)}, {_literal(setting.value)}, {local})"
        calls.append(f"CASE WHEN {setting.condition} THEN {call} END")
    return f"SELECT {', '.join(calls)}"


def _in_transaction(method: Callable[..., Awaitable[Any]]) -> Any:
    async def run(db: Connection, *args: Any, **options: Any) -> Any:
        if db.is_in_transaction():
            return await method(db, *args, **options)
        async with db.transaction():
            return await method(db, *args, **options)

    return run


class _PoolerConnection(Connection):
    set_up: str
    _server_caps: Any

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Else asyncpg switches `jit` off for the whole session when it first meets an array.
        self._server_caps = self._server_caps._replace(jit=False)

    async def execute(self, query: str, *args: object, timeout: float | None = None) -> str:
        if query.startswith("BEGIN"):
            # A level that the caller names comes later, and wins.
            begin = query.replace("BEGIN", "BEGIN ISOLATION LEVEL READ COMMITTED", 1)
            return await super().execute(f"{begin}; {self.set_up}", timeout=timeout)
        if query.startswith("VACUUM"):  # cannot run in a transaction
            return await super().execute(query, timeout=timeout)
        status: str = await self._execute_in_transaction(query, *args, timeout=timeout)
        return status

    _execute_in_transaction = _in_transaction(Connection.execute)
    executemany = _in_transaction(Connection.executemany)
    fetch = _in_transaction(Connection.fetch)
    fetchmany = _in_transaction(Connection.fetchmany)
    fetchrow = _in_transaction(Connection.fetchrow)
    fetchval = _in_transaction(Connection.fetchval)
    copy_from_query = _in_transaction(Connection.copy_from_query)
    copy_from_table = _in_transaction(Connection.copy_from_table)
    copy_records_to_table = _in_transaction(Connection.copy_records_to_table)
    copy_to_table = _in_transaction(Connection.copy_to_table)


async def connect(
    address: Address, server: Server, settings: list[Setting], patience: float | None
) -> Connection:
    """`patience` is how long to wait for any answer, in seconds."""
    db = await asyncpg.connect(
        **address.arguments,
        command_timeout=patience,
        connection_class=_PoolerConnection if server.has_pooler else Connection,
        statement_cache_size=0 if server.has_pooler else _CACHED_STATEMENTS,
    )
    try:
        _set_socket_options(db, address)
        if type(db) is _PoolerConnection:
            db.set_up = _set_up(address.settings, settings, local=True)
        else:
            await db.execute(_set_up(address.settings, settings, local=False))
    except BaseException:
        db.terminate()
        raise
    return db


def _set_socket_options(db: Any, address: Address) -> None:
    connection = db._transport.get_extra_info("socket")
    if connection.family != socket.AF_UNIX:
        for option in address.socket_options:
            connection.setsockopt(*option)
