"""Finds PostgreSQL's programs on this machine, or installs conda-forge's build into the cache."""

import asyncio
import os
import re
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

lazy import rattler  # slow to import, and needed once

from ..errors import RoundlogError
from ..files import locked, make_folder
from ..settings import Settings

OLDEST_MAJOR = 15
_DOWNLOAD_MAJOR = 18
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def _major(folder: Path) -> int:
    """0 unless the folder holds a server with the extensions that Roundlog needs."""
    command = [str(folder / "pg_config"), "--version", "--sharedir"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, check=True)
    except OSError, subprocess.CalledProcessError:
        return 0
    version, share = answer.stdout.splitlines()
    number = re.search(r"\d+", version)
    is_complete = (folder / "initdb").exists() and Path(share, "extension/pg_trgm.control").exists()
    return int(number[0]) if number and is_complete else 0


def _is_open_to_others(folder: Path) -> bool:
    return all(parent.stat().st_mode & stat.S_IXOTH for parent in folder.parents)


def _candidates(settings: Settings) -> list[Path]:
    if isinstance(settings.postgres_bin, Path):
        return [settings.postgres_bin]
    cached = [marker.parent / "bin" for marker in settings.cache_dir.glob("postgresql-*/complete")]
    if settings.postgres_bin == "download":
        return cached
    installed: list[Path] = []
    for pattern in _USUAL_PLACES:
        installed += Path("/").glob(pattern)
    if on_path := shutil.which("initdb"):
        folder = Path(on_path).resolve().parent
        if os.geteuid() != 0 or _is_open_to_others(folder):  # under root, another user runs it
            installed.append(folder)
    return installed + cached


def find_binaries(settings: Settings, major: int | None = None, *, or_newer: bool = False) -> Path:
    """The folder with the programs of that major version; with none named, the newest."""
    oldest = major or OLDEST_MAJOR
    exact = major is not None and not or_newer
    found = {_major(folder): folder for folder in reversed(_candidates(settings))}
    suitable = sorted(number for number in found if number >= oldest)
    if exact and oldest not in suitable:
        suitable = []
    if suitable:
        return found[suitable[0] if major else suitable[-1]]
    if isinstance(settings.postgres_bin, Path):
        wanted = str(oldest) if exact else f"{oldest} or newer"
        raise RoundlogError(f"ROUNDLOG_POSTGRES_BIN holds no PostgreSQL {wanted} with the pg_trgm extension.")
    return _download(settings.cache_dir, major or _DOWNLOAD_MAJOR)


async def _install(major: int, prefix: Path, cache: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, target_prefix=prefix, cache_dir=cache / "packages", show_progress=False)


def _download(cache: Path, major: int) -> Path:
    prefix = cache / f"postgresql-{major}"
    make_folder(cache, 0o755)
    with locked(cache / "download.lock"):
        if (prefix / "complete").exists():
            return prefix / "bin"
        print(f"Downloading PostgreSQL {major} into {cache}, once...", file=sys.stderr)
        umask = os.umask(0o022)  # another user may have to run it
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller may have an event loop of its own
                thread.submit(asyncio.run, _install(major, prefix, cache)).result()
        except Exception as error:
            reason = str(error).partition("\n")[0]
            raise RoundlogError(
                f"PostgreSQL {major} could not be downloaded ({reason}); "
                "install it, or set ROUNDLOG_DATABASE_URL."
            ) from error
        finally:
            os.umask(umask)
        (prefix / "complete").touch()
    return prefix / "bin"
