"""The processes that parse, scrub and store. They keep that work off the event loop that serves reads."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import uvloop

from ...db.errors import RoundlogError, UnavailableError
from ...db.postgres.connection import connected
from .logs import configure_logging
from .memory import keep_giving_back_memory

type Job[Result] = Callable[..., Coroutine[Any, Any, Result]]

log = logging.getLogger("roundlog")
_worker: dict[str, Any] = {}


def exit_with_parent() -> None:
    """A process whose parent was killed must not keep its port and connections."""

    def watch(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent], daemon=True).start()


def _start(url: str, log_level: str, warm_up: Callable[[], None]) -> None:
    # These can reach the whole process group. The server stops its workers once their work is done.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    exit_with_parent()
    configure_logging(log_level)
    os.nice(5)
    # The loop runs between jobs too, so that it notices a connection that the database has closed.
    loop = _worker["loop"] = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    stack = _worker["stack"] = AsyncExitStack()
    asyncio.run_coroutine_threadsafe(stack.enter_async_context(connected(url)), loop).result()
    _worker["memory"] = asyncio.run_coroutine_threadsafe(keep_giving_back_memory(), loop)
    warm_up()
    gc.freeze()
    gc.set_threshold(50_000)


def portable(error: Exception) -> Exception:
    """The error for the server's process. An unexpected one is logged here, where its cause is known."""
    if isinstance(error, RoundlogError):
        return type(error)(*error.args)  # without the traceback, which keeps the body in memory
    log.error("An ingest worker failed", exc_info=error)
    return RuntimeError("see the worker's entry before this one")


def _run[Result](job: Job[Result], *args: Any) -> Result:
    try:
        return asyncio.run_coroutine_threadsafe(job(*args), _worker["loop"]).result()
    except Exception as error:
        raise portable(error) from None


class Worker:
    """It has a pool to itself, so that one that is killed takes no other's work with it."""

    def __init__(self, *setup: Any) -> None:
        self._setup = setup
        self._pool = self._start()

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start, self._setup)
        pool.submit(os.getpid)  # starts the process now
        return pool

    async def run[Result](self, job: Job[Result], *args: Any) -> Result:
        try:
            return await asyncio.wrap_future(self._pool.submit(_run, job, *args))
        except BrokenExecutor:
            log.error("An ingest worker died; starting another")
            self._pool = self._start()
            raise UnavailableError("An ingest worker stopped; send the request again.") from None

    def forget_job(self) -> None:
        """The pool's queue keeps a copy of the last job that it sent, until it sends another."""
        with suppress(BrokenExecutor):  # the next job notices
            self._pool.submit(os.getpid)

    def close(self) -> None:
        self._pool.shutdown()


class Workers:
    def __init__(self, count: int, *setup: Any) -> None:
        self.all = [Worker(*setup) for _ in range(count)]
        self._idle = list(self.all)
        self._free = asyncio.Semaphore(count)

    @asynccontextmanager
    async def take(self) -> AsyncIterator[Worker]:
        """Those who wait are served in turn, each by the worker that was busy last: its caches are warm."""
        async with self._free:
            worker = self._idle.pop()
            try:
                yield worker
            finally:
                self._idle.append(worker)


@asynccontextmanager
async def running_workers(
    count: int, url: str, log_level: str, warm_up: Callable[[], None]
) -> AsyncIterator[Workers]:
    workers = Workers(count, url, log_level, warm_up)
    try:
        yield workers
    finally:
        await asyncio.gather(*(asyncio.to_thread(worker.close) for worker in workers.all))
