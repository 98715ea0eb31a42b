"""`roundlog serve` and `roundlog demo`."""

import os
import shlex
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated, Any

import typer
lazy import uvicorn
lazy from starlette.applications import Starlette
lazy from uvicorn.supervisors import Multiprocess

from ...db.errors import InputError
from .connecting import DATABASE_SETTINGS, ignore_settings, run_on
lazy from ...db.postgres.connection import ping
lazy from ...db.postgres.embedded import database, private_database
lazy from ...db.settings import load_settings
lazy from ..server.app import create_app  # only in the processes that serve
lazy from ..server.sign_in import SignInCodes
lazy from .demo import prepare_demo

app = typer.Typer()

_Port = Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 takes a free one.")]
_LOOPBACK = "127.0.0.1"
_GRACE_SECONDS = 30
_BACKLOG = 2048  # connections that may wait to be accepted


def _address(host: str, bound: socket.socket) -> str:
    port = bound.getsockname()[1]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@contextmanager
def _bind(host: str, port: int) -> Iterator[socket.socket]:
    """Call it before anything slow happens, so that a taken port is reported at once."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as bound:
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if bound.family is socket.AF_INET6:
            bound.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
        try:
            bound.bind((host, port))
        except OSError as error:
            reason = "Unknown host" if isinstance(error, socket.gaierror) else error.strerror
            raise InputError(f"Cannot listen on {host}, port {port} ({reason}); choose another.") from None
        yield bound


def _listen(stack: ExitStack, host: str, port: int) -> socket.socket:
    listener = stack.enter_context(_bind(host, port))
    listener.listen(_BACKLOG)
    return listener


def _reserve_for_grpc(stack: ExitStack, host: str, port: int) -> str:
    """gRPC opens sockets of its own. This one only finds or checks the port, and keeps it for them."""
    reserved = stack.enter_context(_bind(host, port))
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return _address(reserved.getsockname()[0], reserved)


def _create_app(**options: Any) -> Starlette:
    return create_app(**options)


def _run(listener: socket.socket, url: str, workers: int, **app_options: Any) -> None:
    os.environ["ROUNDLOG_DATABASE_URL"] = url
    config = uvicorn.Config(
        partial(_create_app, **app_options),
        factory=True,
        workers=workers,
        http="roundlog.gql.server.protocol:HttpProtocol",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,  # longer than a proxy's, which must close first
        timeout_graceful_shutdown=_GRACE_SECONDS,
        timeout_worker_healthcheck=_GRACE_SECONDS,
    )
    if workers == 1:
        uvicorn.Server(config).run([listener])
        return
    with tempfile.TemporaryDirectory() as metrics_folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder
        on_hang_up = signal.getsignal(signal.SIGHUP)
        supervisor = Multiprocess(config, [listener])
        signal.signal(signal.SIGHUP, on_hang_up)  # uvicorn would restart its workers when the terminal closes
        supervisor.run()


@app.command()
def demo(port: _Port = 8000) -> None:
    """Serve a month of made-up data, with a link that signs you in. It never touches real data."""
    ignore_settings(*DATABASE_SETTINGS, "ROUNDLOG_OIDC_")
    os.environ.setdefault("ROUNDLOG_LOG_LEVEL", "warning")
    settings = load_settings()
    with ExitStack() as stack:
        listener = _listen(stack, _LOOPBACK, port)
        url = stack.enter_context(private_database(settings, "demo"))
        tokens = run_on(url, prepare_demo)
        for role, token in tokens.items():
            print(f"{role + ' token:':<14}{token}")
        print(f"Commands:     {shlex.quote(os.path.relpath(sys.argv[0]))} --demo account list")
        origin = f"http://{_address(_LOOPBACK, listener)}"
        codes = SignInCodes()
        print(f"Console:      {origin}/#code={codes.issue(tokens['admin'])}")
        print(f"GraphiQL:     {origin}/graphql#code={codes.issue(tokens['admin'])}", flush=True)
        _run(listener, url, 1, sign_in_codes=codes)


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="The address; put a TLS proxy in front of a public one.")
    ] = _LOOPBACK,
    port: _Port = 8000,
    grpc_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Also take OTLP over gRPC, usually on 4317.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Server processes.")] = 1,
) -> None:
    """Migrate the database and serve the console and the API."""
    settings = load_settings()
    with ExitStack() as stack:
        listener = _listen(stack, host, port)
        grpc_address = None
        if grpc_port is not None:
            grpc_address = _reserve_for_grpc(stack, host, grpc_port)
        url = stack.enter_context(database(settings))
        run_on(url, ping)
        if grpc_address:
            print(f"OTLP over gRPC goes to http://{grpc_address}")
        origin = f"http://{_address(host, listener)}"
        print(f"Roundlog is at {origin}/graphql and its console at {origin}/", flush=True)
        _run(listener, url, workers, grpc_address=grpc_address)
