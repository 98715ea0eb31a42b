"""JSON responses, and each kind of error in the form that its route's clients read."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ...db.errors import ForbiddenError, InputError, TooLargeError, UnavailableError
from ..errors import Code, internal_message
from .bodies import JSON, media_type
lazy from ...db.traces.wire.status import encode_status  # rarely needed in this process

GRAPHQL_JSON = "application/graphql-response+json"
PROTOBUF = "application/x-protobuf"
RETRY_AFTER = {"Retry-After": "2"}
CLIENT_GONE = 499  # as nginx logs it; no client sees it
OTLP_PATHS = ("/v1/traces", "/v1/logs", "/v1/metrics")

log = logging.getLogger("roundlog")

_STATUSES: dict[type, int] = {
    InputError: 400,
    ClientDisconnect: CLIENT_GONE,
    ForbiddenError: 403,
    TooLargeError: 413,
}
_CODES = {
    401: Code.UNAUTHENTICATED,
    403: Code.FORBIDDEN,
    413: Code.QUERY_TOO_COMPLEX,
    500: Code.INTERNAL,
    503: Code.UNAVAILABLE,
}


def json_response(
    content: Any, status: int = 200, headers: Mapping[str, str] | None = None, media_type: str = JSON
) -> Response:
    return Response(msgspec.json.encode(content), status, headers, f"{media_type}; charset=utf-8")


def graphql_type(request: Request) -> str:
    return GRAPHQL_JSON if GRAPHQL_JSON in request.headers.get("accept", "") else JSON


def graphql_error(message: str, code: str) -> dict[str, Any]:
    return {"errors": [{"message": message, "extensions": {"code": code}}]}


class Failure(NamedTuple):
    status: int
    message: str
    headers: Mapping[str, str] | None = None


def failure_of(error: Exception, request_id: str) -> Failure:
    """What the client is told. An unexpected error goes to the log instead."""
    if isinstance(error, HTTPException):
        return Failure(error.status_code, error.detail, error.headers)
    if isinstance(error, UnavailableError):
        return Failure(503, str(error), RETRY_AFTER)
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return Failure(status, str(error))
    log.error("A request failed", exc_info=error, extra={"fields": {"requestId": request_id}})
    return Failure(500, internal_message(request_id))


def error_response(request: Request, error: Exception) -> Response:
    status, message, headers = failure_of(error, request.state.request_id)
    path = request.scope["path"]
    if path == "/graphql":
        result = graphql_error(message, _CODES.get(status, Code.BAD_USER_INPUT))
        return json_response(result, status, headers, graphql_type(request))
    if path in OTLP_PATHS:
        as_json = media_type(request) != PROTOBUF
        body = encode_status(status, message, as_json=as_json)
        return Response(body, status, headers, JSON if as_json else PROTOBUF)
    return json_response({"message": message}, status, headers)
