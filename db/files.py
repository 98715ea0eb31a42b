"""Folders, file locks, and files that appear whole or not at all."""

import fcntl
import os
import tempfile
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


@contextmanager
def written_whole(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read the file, and it takes its name once the block has ended well."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.stat()  # so that an error names the missing folder, and not the temporary file
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            os.replace(file.name, path)
        finally:
            Path(file.name).unlink(missing_ok=True)
