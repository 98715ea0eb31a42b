"""The demo, Chromium and Node.js, for the tests that use Roundlog as its clients do."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.harness import ROOT, Account, Server

CLIENTS = Path(__file__).parent
EXAMPLES = ROOT / "examples"

_OLDEST_NODE = 26
_CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def _missing(reason):
    """A skip, but a failure under .ci/run."""
    (pytest.fail if os.environ.get("ROUNDLOG_TEST_REQUIRE_TOOLS") else pytest.skip)(reason)


@contextmanager
def running_demo(folder, **variables):
    """The demo's account. Starts in the same folder share their data, so only the first makes it up."""
    with Server(folder, "demo", ROUNDLOG_DATA_DIR=folder / "demo data", **variables) as server:
        yield Account(server, "demo-shop", dict(re.findall(r"(\w+) token: +(\S+)", server.log())))


@contextmanager
def serving(handler):
    """The origin of a small HTTP server on a free port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def chromium():
    """While it is open, this thread has an event loop, so `asyncio.run` cannot be used."""
    names = filter(None, [os.environ.get("ROUNDLOG_TEST_CHROMIUM"), *_CHROMIUM_NAMES])
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        _missing("This test needs Chromium: put it on PATH, or name it in ROUNDLOG_TEST_CHROMIUM.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS) as browser,
    ):
        yield browser


def run(*command, cwd=CLIENTS, **variables):
    environment = os.environ | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)


def install_packages():
    """Makes node_modules match the lock file."""
    if not (shutil.which("node") and shutil.which("npm")):
        _missing(f"This test needs Node.js {_OLDEST_NODE} or newer, with npm.")
    if int(run("node", "--print", "parseInt(process.versions.node)").stdout) < _OLDEST_NODE:
        _missing(f"This test needs Node.js {_OLDEST_NODE} or newer.")
    wanted, installed = CLIENTS / "package-lock.json", CLIENTS / "node_modules" / ".installed-lock.json"
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        done = run("npm", "ci", "--no-audit", "--no-fund", "--loglevel=error")
        if done.returncode:
            _missing(f"This test needs the npm packages of tests/clients, but `npm ci` said: {done.stderr}")
        shutil.copyfile(wanted, installed)
