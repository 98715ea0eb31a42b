"""A backup file: one `COPY` block for each table, as in a plain dump, compressed with gzip.

Roundlog 0.1.0 wrote pg_dump's custom format. pg_restore turns that into the same blocks, without a server.
"""

import gzip
import re
import subprocess
import zlib
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import written_whole
from ..settings import Settings
from .binaries import find_binaries
from .migrate import listed

END_OF_BLOCK = b"\\.\n"

_FIRST_LINE = b"-- A backup of Roundlog. `roundlog restore` reads it.\n"
_START_OF_BLOCK = re.compile(rb'COPY (?:.+\.)?"?(?P<table>\w+)"? \((?P<columns>[\w", ]+)\) FROM stdin;\n')
_CHUNK_BYTES = 1 << 18
_GZIP = b"\x1f\x8b"
_PG_DUMP = b"PGDMP\x01"
# By the byte that follows, which is the format's version: the oldest pg_restore that reads it.
_OLDEST_PG_RESTORE = {b"\x0e": 15, b"\x0f": 16, b"\x10": 17}


@dataclass(frozen=True)
class Block:
    table: str
    columns: list[str]
    lines: Iterator[bytes]  # one for each row; read them before the next block

    async def chunks(self) -> AsyncIterator[bytes]:
        chunk = bytearray()
        for line in self.lines:
            chunk += line
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)


def start_of_block(table: str, columns: Iterable[str]) -> bytes:
    return f'COPY "{table}" ({listed(columns)}) FROM stdin;\n'.encode()


@contextmanager
def writing(path: Path) -> Iterator[gzip.GzipFile]:
    with written_whole(path) as file, gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as compressed:
        compressed.write(_FIRST_LINE)
        yield compressed


def not_a_backup(path: Path) -> InputError:
    return InputError(f"{path} is not a backup of Roundlog.")


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged or cut short; nothing was restored.")


def _own_lines(path: Path) -> Iterator[bytes]:
    try:
        with gzip.open(path) as file:
            if file.readline(len(_FIRST_LINE)) != _FIRST_LINE:
                raise not_a_backup(path)
            yield from file
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise _damaged(path) from None


def _pg_dump_lines(program: Path, path: Path, tables: Collection[str]) -> Iterator[bytes]:
    command = [str(program), "--data-only", "--file=-", *(f"--table={name}" for name in tables)]
    with subprocess.Popen(
        [*command, path.resolve()], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        yield from process.stdout or ()
    if process.returncode:
        raise _damaged(path)


class BackupFile:
    def __init__(self, settings: Settings, path: Path) -> None:
        self._path = path
        self._pg_restore = None
        with path.open("rb") as file:
            start, version = file.read(len(_PG_DUMP)), file.read(1)
        if start == _PG_DUMP:
            programs = find_binaries(settings, _OLDEST_PG_RESTORE.get(version), or_newer=True)
            self._pg_restore = programs / "pg_restore"
        elif not start.startswith(_GZIP):
            raise not_a_backup(path)

    def blocks(self, tables: Collection[str]) -> Iterator[Block]:
        """Those of the tables, in the file's order. Damage may show only after the last one."""
        if self._pg_restore:
            lines = _pg_dump_lines(self._pg_restore, self._path, tables)
        else:
            lines = _own_lines(self._path)
        for line in lines:
            start = _START_OF_BLOCK.fullmatch(line)
            if not start:
                continue
            columns = start["columns"].decode().replace('"', "").split(", ")
            block = Block(start["table"].decode(), columns, self._rows(lines))
            if block.table in tables:
                yield block
            for _ in block.lines:  # those that the caller has left
                pass

    def _rows(self, lines: Iterator[bytes]) -> Iterator[bytes]:
        for line in lines:
            if line == END_OF_BLOCK:
                return
            yield line
        raise _damaged(self._path)
