"""Installs Roundlog as its users do, outside the checkout and beside the gql client, and runs its demo.

The wheel and the git URL are run with the machine's PostgreSQL and with a downloaded one; as root, also by
an ordinary user. The git URL installs the last commit, not the working tree. Node.js is hidden from pip, so
the sdist and the git URL build the console with a downloaded one.
"""

import argparse
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ("wheel", "sdist", "git")
GQL_CLIENT = "gql==4.4.0"
START_SECONDS = 600
_SHARED_PATH = f"/usr/local/bin{os.pathsep}{os.defpath}"

User = pwd.struct_passwd


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The install check failed: {problem}")


def run(*command: str | Path, cwd: Path, **variables: str) -> None:
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables)
    require(done.returncode == 0, " ".join(map(str, command)))


def path_without_node(folder: Path) -> str:
    """A search path on which `node` fails."""
    folder.mkdir()
    (folder / "node").write_text("#!/bin/sh\nexit 127\n")
    (folder / "node").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def acting_as(user: User) -> dict[str, Any]:
    """The arguments that make a subprocess run as this user."""
    if user.pw_uid == os.geteuid():
        return {}
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def find_python(user: User) -> str:
    """Root's own Python may lie in a folder that no other user can enter."""
    own = os.path.realpath(sys.executable)
    for python in filter(None, [own, shutil.which("python3.15", path=_SHARED_PATH)]):
        check = [python, "-c", "import ensurepip, sys; sys.exit(sys.version_info < (3, 15))"]
        try:
            if subprocess.run(check, cwd="/", capture_output=True, **acting_as(user)).returncode == 0:
                return python
        except PermissionError:
            continue
    sys.exit(f"The install check needs a Python 3.15+ with ensurepip that {user.pw_name} can run.")


def build(source: str, scratch: Path) -> str:
    """What to hand to pip."""
    if source == "git":
        return f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "hatchling", "build", "--target", source, "-d", scratch / source, cwd=ROOT)
    [artifact] = (scratch / source).iterdir()
    return str(artifact)


def install(python: str, package: str, venv: Path) -> None:
    run(python, "-m", "venv", venv, cwd=venv.parent)
    pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    inside = venv / "bin" / "python"
    path = path_without_node(venv / "no-node")
    run(inside, *pip, "--constraint", ROOT / "requirements.txt", GQL_CLIENT, package, cwd=venv, PATH=path)
    console_sources = list(venv.rglob("roundlog/gql/console/package.json"))
    require(not console_sources, "the console's sources were installed.")
    run(inside, "-c", "from gql import Client, gql; import roundlog.gql.schema; gql('{ a }')", cwd=venv)


def demo_variables(user: User, home: Path, *, download: bool) -> dict[str, str]:
    """An ordinary user gets the default folders, under `home`."""
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("ROUNDLOG_", "XDG_"))
    }
    variables["HOME"] = str(home)
    if user.pw_uid == 0:
        variables |= {"ROUNDLOG_DATA_DIR": str(home / "data"), "ROUNDLOG_CACHE_DIR": str(home / "cache")}
    if download:
        variables["ROUNDLOG_POSTGRES_BIN"] = "download"
    return variables


def wait_for_link(process: subprocess.Popen[bytes], log: Path) -> tuple[str, str]:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        link = re.search(r"(http://\S+)/#code=(\S+)\n", log.read_text())
        if link:
            return link[1], link[2]
        time.sleep(0.2)
    sys.exit(f"The install check failed: the demo did not start.\n{log.read_text()}")


@contextmanager
def demo(venv: Path, user: User, home: Path, *, download: bool) -> Iterator[tuple[str, str]]:
    """Yields the address and its sign-in code."""
    home.mkdir()
    os.chown(home, user.pw_uid, -1)
    variables = demo_variables(user, home, download=download)
    log = home / "demo.log"
    with log.open("w") as output:
        command = [str(venv / "bin" / "roundlog"), "demo", "--port", "0"]
        process = subprocess.Popen(
            command, cwd=home, env=variables, stdout=output, stderr=output, **acting_as(user)
        )
    try:
        yield wait_for_link(process, log)
    finally:
        process.terminate()
        process.wait(60)
    require(not list(home.rglob("postmaster.pid")), "the demo left its PostgreSQL running.")
    require(not download or list(home.rglob("postgresql-*/complete")), "PostgreSQL was not downloaded.")


def check_served(address: str, code: str) -> None:
    def fetch(path: str, body: bytes | None = None, **headers: str) -> bytes:
        request = Request(f"{address}/{path}", body, {"Content-Type": "application/json", **headers})
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return bytes(response.read())

    for page in ("", "graphql"):
        files = re.findall(r'"\./(assets/[^"]+)"', fetch(page, Accept="text/html").decode())
        require(files, f"the page /{page} names no assets.")
        for name in files:
            require(fetch(name), f"{name} is empty.")
    token = json.loads(fetch("v1/sign-in", json.dumps({"code": code}).encode()))["token"]
    question = json.dumps({"query": "{ feedbacks(first: 1) { nodes { id } } }"}).encode()
    answer = json.loads(fetch("graphql", question, Authorization=f"Bearer {token}"))
    require("errors" not in answer and answer["data"]["feedbacks"]["nodes"], f"a query got {answer}.")


def check_demo(source: str, venv: Path, user: User, *, download: bool) -> None:
    case = f"{source} as {user.pw_name}"
    if download:
        case += " with a downloaded PostgreSQL"
    with demo(venv, user, venv.parent / case, download=download) as (address, code):
        check_served(address, code)
    print(f"ok: {case}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/check-install", description=__doc__)
    parser.add_argument("--source", action="append", choices=SOURCES, help="only this; by default all")
    sources = parser.parse_args().source or SOURCES
    me = pwd.getpwuid(os.geteuid())
    users = [me, pwd.getpwnam("nobody")] if me.pw_uid == 0 else [me]
    python = find_python(users[-1])
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="roundlog install ") as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        for source in sources:
            venv = scratch / f"{source} environment"
            install(python, build(source, scratch), venv)
            if source == "sdist":
                check_demo(source, venv, me, download=False)
                continue
            for user in users:
                check_demo(source, venv, user, download=False)
                check_demo(source, venv, user, download=True)


if __name__ == "__main__":
    main()
