"""Runs reads: in their account's share of a pool, and on the replica while that answers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ..errors import UnavailableError
from .connection import ON_REPLICA, Connection, Pool, client, has_replica, outages, ping

type Work[Result] = Callable[[Connection], Awaitable[Result]]

_RECHECK_SECONDS = 2

log = logging.getLogger("roundlog")
# For each of the replica's pools that has failed, a task that ends once it answers.
_rechecks: dict[Pool, asyncio.Task[None]] = {}


async def read[Result](account_id: int, pool: Pool, work: Work[Result], *, primary: bool = False) -> Result:
    """`pool` is KEYS or LISTS. If the replica fails, `work` runs again on the primary."""
    replica = ON_REPLICA[pool]
    if not primary and has_replica() and not _is_away(replica):
        try:
            return await _in_share(account_id, replica, work)
        except UnavailableError:
            if not _is_away(replica):
                log.warning("The replica is away; reads use the primary")
                _rechecks[replica] = asyncio.create_task(_wait_for(replica))
    return await _in_share(account_id, pool, work)


async def _in_share[Result](account_id: int, pool: Pool, work: Work[Result]) -> Result:
    database = client(pool)
    shares = database.pool.shares
    await shares.take(account_id)
    try:
        if _is_away(pool):
            raise UnavailableError("The replica went away while this read waited.")
        with outages():
            async with database.acquire_connection() as db:
                return await work(db)
    finally:
        shares.give_back(account_id)


def _is_away(pool: Pool) -> bool:
    return pool in _rechecks and not _rechecks[pool].done()


async def _wait_for(replica: Pool) -> None:
    while True:
        await asyncio.sleep(_RECHECK_SECONDS)
        with suppress(UnavailableError):
            await ping(replica)
            log.info("The replica is back")
            return
