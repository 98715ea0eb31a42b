"""Prometheus metrics, for whoever holds ROUNDLOG_METRICS_TOKEN."""

import hmac
import os

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    REGISTRY,
    CollectorRegistry,
    Counter,
    Histogram,
    generate_latest,
)
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from .auth import bearer_token, unauthenticated

REQUESTS = Histogram("roundlog_request_seconds", "Time to answer an HTTP request", ["route", "status"])
RECORDS = Counter("roundlog_records", "Native records received", ["outcome"])
GRAPHQL_ERRORS = Counter("roundlog_graphql_errors", "GraphQL responses with an error of this code", ["code"])
STATEMENTS = Counter("roundlog_read_statements", "SQL statements that GraphQL queries ran")


async def metrics(request: Request) -> Response:
    expected = request.state.settings.metrics_token
    if not expected:
        raise HTTPException(404, "Metrics are off; set ROUNDLOG_METRICS_TOKEN.")
    token = bearer_token(request.headers.get("authorization", ""))
    if not hmac.compare_digest(token.encode(), expected.encode()):
        raise unauthenticated()
    registry = REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
