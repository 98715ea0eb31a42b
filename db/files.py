"""Folders and file locks for the private database."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def make_folder(folder: Path, mode: int) -> None:
    """Gives the mode to the folders that it creates, and leaves existing ones as they are."""
    for part in [*reversed(folder.parents), folder]:
        if not part.exists():
            part.mkdir(exist_ok=True)
            part.chmod(mode if part == folder else 0o755)


@contextmanager
def locked(path: Path, kind: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    """The system releases the lock even if the process is killed."""
    path.touch(0o600)
    with path.open("a") as file:
        fcntl.flock(file, kind)
        yield file
