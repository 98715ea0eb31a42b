"""Runs a command's work on the database, and says in plain words why that cannot be reached."""

import os
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any
lazy import ssl

lazy import asyncpg
lazy import uvloop
lazy from tortoise.exceptions import OperationalError, TransactionManagementError

from ...db.errors import InputError, RoundlogError, UnavailableError
lazy from ...db.postgres.connection import connected, ping
lazy from ...db.postgres.embedded import database, private_database, private_database_exists
lazy from ...db.postgres.migrate import migrate
lazy from ...db.redaction.credentials import scrub
lazy from ...db.settings import load_settings

DATABASE_SETTINGS = ("ROUNDLOG_DATABASE_URL", "ROUNDLOG_REPLICA_URL")


async def _reach_database() -> None:
    try:
        await ping(seconds=None)  # the URL's `connect_timeout` applies
    except UnavailableError as error:
        cause = error.__cause__
        if isinstance(cause, ssl.SSLCertVerificationError):
            raise UnavailableError(
                f"The database's certificate cannot be verified ({cause.verify_message.rstrip('.')});"
                " name its authority's file in the URL's `sslrootcert`."
            ) from None
        message = str(getattr(cause, "strerror", None) or cause)
        reason = scrub(message).rstrip(".") or "no answer"
        raise UnavailableError(f"The database cannot be reached ({reason}).") from None
    except ValueError, OverflowError:  # its message may quote a part of the password
        raise InputError(
            "The database cannot be reached: ROUNDLOG_DATABASE_URL is not a valid URL."
            " Percent-encode special characters in the password."
        ) from None


def _database_says(error: BaseException) -> RoundlogError:
    first_line = str(error).partition("\n")[0]  # later ones may quote a row
    return RoundlogError(f"The database says: {first_line}.")


def run_on[Result](url: str, work: Callable[[], Awaitable[Result]], *, migrated: bool = True) -> Result:
    async def run() -> Result:
        async with connected(url):
            await _reach_database()
            if migrated:
                await migrate()
            return await work()

    try:
        return uvloop.run(run())
    except (asyncpg.PostgresError, asyncpg.InterfaceError, OperationalError) as error:
        raise _database_says(error) from None
    except UnavailableError as error:
        if isinstance(error.__cause__, asyncpg.PostgresError | TransactionManagementError):
            raise _database_says(error.__cause__) from None
        raise


def ignore_settings(*prefixes: str) -> None:
    """Removes the variables whose names start so, in any letter case."""
    for name in list(os.environ):
        if name.upper().startswith(prefixes):
            del os.environ[name]


@contextmanager
def demo_database() -> Iterator[None]:
    """While the block runs, the settings name the demo's database and no other."""
    ignore_settings(*DATABASE_SETTINGS)
    settings = load_settings()
    if not private_database_exists(settings, "demo"):
        raise InputError("The demo has no data yet; run `roundlog demo` first.")
    with private_database(settings, "demo") as url:
        os.environ["ROUNDLOG_DATABASE_URL"] = url
        yield


def with_database[**P](command: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
    """Runs an async command on the migrated database, starting the private one if need be."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        with database(load_settings()) as url:
            run_on(url, lambda: command(*args, **kwargs))

    return run
