"""Builds the console's assets into gql/console/dist, unless they match their sources already.

It uses the machine's Node.js if that is new enough, and else downloads conda-forge's into .node.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

lazy import rattler  # slow to import, and seldom needed

ROOT = Path(__file__).resolve().parent.parent
CONSOLE = ROOT / "gql" / "console"
ASSETS = CONSOLE / "dist"
DOWNLOADED_NODE = ROOT / ".node"
NODE_MAJOR = 26  # as in `engines` of package.json

SOURCES = (
    "schema.graphql",
    "examples/questions/*.graphql",
    "gql/console/*",
    "gql/console/operations/*",
    "gql/console/src/**/*",
)


def fingerprint(*patterns: str) -> str:
    digest = hashlib.sha256()
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            if path.is_file():
                digest.update(bytes(path.relative_to(ROOT)) + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()


def is_stamped(stamp: Path, wanted: str) -> bool:
    return stamp.exists() and stamp.read_text() == wanted


def has_suitable_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    answer = subprocess.run(["node", "--print", "process.versions.node"], capture_output=True, text=True)
    if answer.returncode:
        return False
    return int(answer.stdout.split(".")[0]) >= NODE_MAJOR


async def download_node() -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [f"nodejs {NODE_MAJOR}.*"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, target_prefix=DOWNLOADED_NODE, show_progress=False)


def path_with_node() -> str:
    path = os.environ.get("PATH", os.defpath)
    if has_suitable_node():
        return path
    complete = DOWNLOADED_NODE / f"complete-{NODE_MAJOR}"
    if not complete.exists():
        print("Downloading Node.js to build the console, once...", file=sys.stderr)
        try:
            asyncio.run(download_node())
        except Exception as error:
            sys.exit(
                f"Node.js could not be downloaded ({error}); install version {NODE_MAJOR} or newer, with npm."
            )
        complete.touch()
    return f"{DOWNLOADED_NODE / 'bin'}{os.pathsep}{path}"


def npm(*arguments: str) -> None:
    variables = os.environ | {"PATH": path_with_node()}
    if subprocess.run(["npm", *arguments], cwd=CONSOLE, env=variables, stdout=sys.stderr).returncode:
        sys.exit(f"`npm {' '.join(arguments)}` failed in gql/console; see its message above.")


def install_packages() -> None:
    stamp = CONSOLE / "node_modules" / ".fingerprint"
    wanted = fingerprint("gql/console/package-lock.json")
    if not is_stamped(stamp, wanted):
        npm("ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error")
        stamp.write_text(wanted)


def build() -> None:
    """One build at a time. The stamp is written last, so an interrupted build is made again."""
    stamp = ASSETS / ".fingerprint"
    with (CONSOLE / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted = fingerprint(*SOURCES)
        if is_stamped(stamp, wanted):
            return
        print("Building the console...", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        install_packages()
        npm("run", "--silent", "build")
        stamp.write_text(wanted)


if __name__ == "__main__":
    build()
    script = sys.argv[1:]  # one of package.json, such as `lint`
    if script:
        install_packages()
        npm("run", "--silent", *script)
