"""Hands each account's requests to the workers. Small ones that wait anyway go together, and share a commit.

Nothing waits for company: a request that finds a free worker goes at once.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...db.errors import TooLargeError
from . import jobs
from .jobs import Steps, Upload
from .workers import Workers

SMALL_BYTES = 128 << 10  # of a request that may share a commit, once decompressed
_GROUP_BYTES = 1 << 20
_GROUP_REQUESTS = 100


@dataclass(eq=False)
class _Request:
    steps: Steps
    upload: Upload
    answer: asyncio.Future[Any]

    @property
    def size(self) -> int:
        return len(self.upload.body.data)

    @property
    def is_small(self) -> bool:
        return self.upload.body.encoding is None and self.size <= SMALL_BYTES

    def settle(self, outcome: Any) -> None:
        if self.answer.cancelled():
            return
        if isinstance(outcome, Exception):
            self.answer.set_exception(outcome)
        else:
            self.answer.set_result(outcome)


@dataclass
class _Queue:
    """One account's requests, and the tasks that take them to a worker each."""

    waiting: list[_Request] = field(default_factory=list)
    tasks: set[asyncio.Task[None] | None] = field(default_factory=set)

    def take_group(self) -> list[_Request]:
        """The oldest request, with those that can share its commit."""
        first, *others = self.waiting
        group = [first]
        size = first.size
        self.waiting = []
        for request in others:
            alike = first.is_small and request.is_small and request.steps is first.steps
            if alike and size < _GROUP_BYTES and len(group) < _GROUP_REQUESTS:
                group.append(request)
                size += request.size
            else:
                self.waiting.append(request)
        return group


def _inflated_if_small(upload: Upload) -> Upload:
    """Only its decompressed size tells whether a body is small. A large one is left to the worker."""
    body = upload.body
    if body.encoding is None or len(body.data) > SMALL_BYTES // 8:
        return upload
    try:
        return upload._replace(body=body._replace(data=body.inflated(SMALL_BYTES), encoding=None))
    except TooLargeError:
        return upload


class Intake:
    def __init__(self, workers: Workers, workers_per_account: int) -> None:
        self._workers = workers
        self._workers_per_account = workers_per_account
        self._queues: defaultdict[int, _Queue] = defaultdict(_Queue)

    async def store(self, account_id: int, steps: Steps, upload: Upload) -> Any:
        """Returns the request's answer once it is committed."""
        queue = self._queues[account_id]
        request = _Request(steps, _inflated_if_small(upload), asyncio.get_running_loop().create_future())
        queue.waiting.append(request)
        if len(queue.tasks) < self._workers_per_account:
            queue.tasks.add(asyncio.create_task(self._empty(account_id, queue)))
        try:
            return await request.answer
        except asyncio.CancelledError:
            if request in queue.waiting:
                queue.waiting.remove(request)
            raise
        finally:
            del request  # or it and its error would keep each other, and the body, in memory

    async def _empty(self, account_id: int, queue: _Queue) -> None:
        try:
            while queue.waiting:
                await self._store_group(account_id, queue)
        finally:
            queue.tasks.remove(asyncio.current_task())

    async def _store_group(self, account_id: int, queue: _Queue) -> None:
        async with self._workers.take() as worker:
            if not queue.waiting:  # another task took them while this one waited for a worker
                return
            group = queue.take_group()
            uploads = [request.upload for request in group]
            try:
                outcomes = await worker.run(jobs.store, group[0].steps, account_id, uploads)
            except Exception as error:
                outcomes = [error] * len(group)
            if group[0].size > _GROUP_BYTES:
                worker.forget_job()
        for request, outcome in zip(group, outcomes, strict=True):
            request.settle(outcome)
