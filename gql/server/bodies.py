"""Request bodies: their type, and their compression."""

import gzip
import io
import zlib
from collections.abc import Callable
from compression import zstd
from functools import partial
from typing import Any, NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ...db.errors import InputError, TooLargeError
from .admission import Ticket

JSON = "application/json"


def _from_gzip(data: bytes, limit: int) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)


def _from_one_stream(new_stream: Callable[[], Any], data: bytes, limit: int) -> bytes:
    stream = new_stream()
    plain: bytes = stream.decompress(data, limit + 1)
    if len(plain) <= limit and (not stream.eof or stream.unused_data):
        raise EOFError
    return plain


# Each stops one byte past the limit.
_DECOMPRESSORS: dict[str, Callable[[bytes, int], bytes]] = {
    "gzip": _from_gzip,
    "deflate": partial(_from_one_stream, zlib.decompressobj),
    "zstd": partial(_from_one_stream, zstd.ZstdDecompressor),
}


class Body(NamedTuple):
    data: bytes
    encoding: str | None = None

    def inflated(self, limit: int) -> bytes:
        if self.encoding is None:
            return self.data
        try:
            data = _DECOMPRESSORS[self.encoding](self.data, limit)
        except OSError, EOFError, zlib.error, zstd.ZstdError:
            raise InputError(f"The body is not one valid {self.encoding} stream, or is cut short.") from None
        if len(data) > limit:
            raise TooLargeError(f"The body is larger than {limit >> 20} MiB once decompressed.")
        return data


def media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def receive(request: Request, ticket: Ticket) -> Body:
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in ("", "identity"):
        return Body(await ticket.read_body(request))
    if encoding not in _DECOMPRESSORS:
        raise HTTPException(415, f"The Content-Encoding must be one of {', '.join(_DECOMPRESSORS)}.")
    return Body(await ticket.read_body(request), encoding)
