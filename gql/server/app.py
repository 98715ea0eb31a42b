"""The Starlette app."""

import asyncio
import gc
import logging
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...db.postgres.connection import connected, ping
from ...db.records.parsing import MAX_BODY_BYTES
from ...db.settings import Settings, load_settings
from ...db.traces.staging import upkeep
from ...db.write.retention import purge
from ...db.write.rollups.upkeep import upkeep as rollup_upkeep
from . import console, ingest, jobs
from .admission import Gate
from .auth import Authenticator
from .export import ExportEndpoint
from .graphql import MAX_REQUEST_BYTES, graphql
from .grouping import Intake
from .logs import configure_logging
from .memory import keep_giving_back_memory
from .metrics import metrics
from .middleware import AnswerErrors, Compress, Observe
from .persisted import PersistedQueries
from .prometheus import prometheus
from .responses import error_response, json_response
from .sign_in import SignInCodes, describe_provider, redeem_code
from .workers import exit_with_parent, running_workers
lazy from .grpc import Collector, serving_grpc  # its library takes time and memory

RETENTION_SECONDS = 3600

log = logging.getLogger("roundlog")


async def _healthz(request: Request) -> Response:
    return json_response({"status": "up"})


async def _readyz(request: Request) -> Response:
    await ping()
    return json_response({"status": "ready"})


async def _http_error(request: Request, error: Exception) -> Response:
    return error_response(request, error)


async def _purge_hourly() -> None:
    while True:
        try:
            purged = await purge(upkeep)
            log.info("retention", extra={"fields": vars(purged)})
        except Exception as error:
            log.warning("Retention failed; it runs again in an hour", exc_info=error)
        await asyncio.sleep(RETENTION_SECONDS)


_ROUTES = [
    Route("/graphql", graphql, methods=["GET", "POST"]),
    Route("/v1/traces", ingest.otlp, methods=["POST"]),
    Route("/v1/logs", ingest.otlp, methods=["POST"]),
    Route("/v1/metrics", ingest.otlp_metrics, methods=["POST"]),
    Route("/v1/records", ingest.records, methods=["POST"]),
    Route("/v1/mask", ingest.mask, methods=["POST"]),
    Route("/v1/export/{list}.{format}", ExportEndpoint(), methods=["GET"]),
    Route("/v1/sign-in", describe_provider, methods=["GET"]),
    Route("/v1/sign-in", redeem_code, methods=["POST"]),
    Route("/v1/prometheus", prometheus),
    Route("/healthz", _healthz),
    Route("/readyz", _readyz),
    Route("/metrics", metrics),
    *console.ROUTES,
]


def _middleware(settings: Settings) -> list[Middleware]:
    """From the outside in."""
    layers = [Middleware(Observe)]
    if settings.cors_origins:
        cors = Middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-Id"],
        )
        layers.append(cors)
    layers.append(Middleware(Compress))
    layers.append(Middleware(AnswerErrors))
    return layers


@asynccontextmanager
async def _in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


@asynccontextmanager
async def _running(
    settings: Settings, sign_in_codes: SignInCodes, grpc_address: str | None
) -> AsyncIterator[dict[str, Any]]:
    """Starts all that requests share, and gives it to them as `request.state`."""
    url = str(settings.database_url)
    per_account = settings.ingest_processes
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        await enter(connected(url, settings.replica_url))
        # One worker more than an account can keep busy, so that its backfill stalls no other account.
        workers = await enter(running_workers(per_account + 1, url, settings.log_level, jobs.warm_up))
        await enter(_in_background(_purge_hourly()))
        await enter(_in_background(rollup_upkeep.run()))
        await enter(_in_background(keep_giving_back_memory()))
        authenticator = Authenticator(settings)
        intake = Intake(workers, per_account)
        ingest_gate = Gate(running=8, admitted=512, max_body=MAX_BODY_BYTES)  # only gRPC's reads take turns
        if grpc_address:
            await enter(serving_grpc(grpc_address, Collector(authenticator, ingest_gate, intake)))
        gc.freeze()
        gc.set_threshold(20_000)
        sys.setswitchinterval(0.0005)  # while a thread masks, a read waits this long after each I/O
        yield {
            "settings": settings,
            "authenticator": authenticator,
            "sign_in_codes": sign_in_codes,
            "persisted_queries": defaultdict(PersistedQueries),  # by account
            "intake": intake,
            "ingest_gate": ingest_gate,
            "mask_gate": Gate(running=2, admitted=128, max_body=MAX_BODY_BYTES),
            "graphql_gate": Gate(running=8, admitted=256, max_body=MAX_REQUEST_BYTES),
            "export_gate": Gate(running=4, admitted=4, max_body=0),
        }


def create_app(sign_in_codes: SignInCodes | None = None, grpc_address: str | None = None) -> Starlette:
    """ROUNDLOG_DATABASE_URL must name a migrated database: `roundlog serve` sees to that."""
    settings = load_settings()
    configure_logging(settings.log_level)
    exit_with_parent()
    return Starlette(
        routes=_ROUTES,
        middleware=_middleware(settings),
        exception_handlers={HTTPException: _http_error},
        lifespan=lambda app: _running(settings, sign_in_codes or SignInCodes(), grpc_address),
    )
