"""`GET /v1/export/{list}.csv` and `.jsonl`."""

from collections.abc import AsyncIterator

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from ..export import FORMATS, LISTS, Chunk, Export
from .auth import READERS, authorize
from .departures import while_client_waits


async def _body(first: Chunk, rest: AsyncIterator[Chunk]) -> AsyncIterator[bytes]:
    yield first.data
    async for chunk in rest:
        yield chunk.data


class ExportEndpoint:
    """A plain ASGI app, so that the account's place at the gate lasts as long as the stream."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        caller = await authorize(request, READERS)
        name = request.path_params["list"]
        format = request.path_params["format"]
        if name not in LISTS or format not in FORMATS:
            message = f"The lists are {', '.join(LISTS)}; the formats are {', '.join(FORMATS)}."
            raise HTTPException(404, message)
        with request.state.export_gate.admit(caller.account_id):
            export = Export(caller, name, request.query_params.get("filter"), request.state.request_id)
            chunks = export.chunks(format)
            async with while_client_waits(request):
                first = await anext(chunks)  # a bad filter still gets its status
            request.state.streaming = True
            response = StreamingResponse(
                _body(first, chunks),
                headers={"Content-Disposition": f'attachment; filename="{name}.{format}"'},
                media_type=FORMATS[format].media_type,
            )
            await response(scope, receive, send)
