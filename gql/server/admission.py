"""Back-pressure. Each account gets a share of the server; past it, only that account is told to wait."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from starlette.requests import Request

from ...db.errors import TooLargeError, UnavailableError

BODY_SECONDS = 60
_LONG_COPY_BYTES = 4 << 20  # a longer copy on the event loop would hold up every other request
_BUSY = "The server is busy with this account's other requests; try again shortly."


class _Share:
    def __init__(self, running: int) -> None:
        self.requests = 0
        self.bytes = 0
        self.turn = asyncio.Semaphore(running)


class Gate:
    """Bounds one kind of request: how many of an account may run and wait, and the bytes of their bodies."""

    def __init__(self, *, running: int, admitted: int, max_body: int) -> None:
        self.max_body = max_body
        self._running = running
        self._admitted = admitted
        self._account_bytes = max(3 * max_body, 16 << 20)
        self._free_bytes = 3 * self._account_bytes
        self._shares: dict[int, _Share] = {}

    @contextmanager
    def admit(self, account_id: int) -> Iterator[Ticket]:
        if account_id not in self._shares:
            self._shares[account_id] = _Share(self._running)
        share = self._shares[account_id]
        if share.requests >= self._admitted:
            raise UnavailableError(_BUSY)
        share.requests += 1
        ticket = Ticket(self, share)
        try:
            yield ticket
        finally:
            share.requests -= 1
            share.bytes -= ticket.bytes
            self._free_bytes += ticket.bytes

    def reserve(self, share: _Share, size: int) -> None:
        if share.bytes + size > self._account_bytes or size > self._free_bytes:
            raise UnavailableError(_BUSY)
        share.bytes += size
        self._free_bytes -= size


class Ticket:
    """An admitted request. Over HTTP it reads its body without its `turn`, so a slow sender blocks nobody."""

    def __init__(self, gate: Gate, share: _Share) -> None:
        self.bytes = 0
        self.turn = share.turn
        self._gate = gate
        self._share = share

    def reserve(self, size: int) -> None:
        """Counts bytes of the body until the request ends. Raises UnavailableError if there is no room."""
        self._gate.reserve(self._share, size)
        self.bytes += size

    async def read_body(self, request: Request) -> bytes:
        return await read_at_most(request, self._gate.max_body, self.reserve)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        in_words = f"{limit >> 20} MiB" if limit >> 20 else f"{limit} bytes"
        raise TooLargeError(f"The body is larger than {in_words}.")


@asynccontextmanager
async def body_deadline() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            yield
    except TimeoutError:
        raise UnavailableError(f"The body did not arrive within {BODY_SECONDS} s.") from None


async def read_at_most(request: Request, limit: int, reserve: Callable[[int], None] | None = None) -> bytes:
    """The request's body. `reserve` is given each chunk's size, and may refuse it."""
    _check_size(int(request.headers.get("content-length", 0)), limit)
    chunks = []
    size = 0
    async with body_deadline():
        async for chunk in request.stream():
            size += len(chunk)
            _check_size(size, limit)
            if reserve:
                reserve(len(chunk))
            chunks.append(chunk)
    if size > _LONG_COPY_BYTES:
        return await asyncio.to_thread(b"".join, chunks)
    return b"".join(chunks)
