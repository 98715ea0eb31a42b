"""Reads a JSON Lines file in batches, in front of the one write path."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path

from ...db.errors import InputError
from ...db.records.parsing import MAX_BODY_BYTES, storable
from ...db.records.policy import preparer_for
from ...db.records.store import Receipt, store
from .inputs import not_utf8

_BATCH_RECORDS = 2000
_BATCH_BYTES = 8 << 20


def _check_first_line(path: Path, line: str, record: bytes) -> None:
    if "\0" in line:  # as in UTF-16
        raise not_utf8(path)
    if record == b"{" or record.startswith((b"[", b'{"records"')):
        raise InputError(f"{path} is one JSON document; import takes JSON Lines, a record on each line.")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """With their numbers. A line that is too long is never read whole."""
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        read_line = partial(file.readline, MAX_BODY_BYTES + 1)
        for number, line in enumerate(iter(read_line, ""), 1):
            if len(line) > MAX_BODY_BYTES:
                limit = f"a record can have {MAX_BODY_BYTES >> 20} MiB at most"
                raise InputError(f"{path}, line {number}: {limit}.")
            yield number, line


def _batches(path: Path) -> Iterator[tuple[dict[int, bytes], int]]:
    """Records by their line numbers, and their size. A byte that is not UTF-8 rejects its record alone."""
    records: dict[int, bytes] = {}
    size = 0
    for number, line in _lines(path):
        record = storable(line.encode(errors="surrogateescape")).strip()
        if number == 1:
            _check_first_line(path, line, record)
        if record:
            records[number] = record
        size += len(line)
        if len(records) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield records, size
            records = {}
            size = 0
    yield records, size


async def import_file(account_id: int, path: Path) -> AsyncIterator[tuple[Receipt, int]]:
    """A receipt for each batch, with line numbers for indexes, and about how many bytes it covers."""
    for records, size in _batches(path):
        receipt = await store(await preparer_for(account_id), records.values())
        numbers = list(records)
        for rejection in receipt.rejected:
            rejection.index = numbers[rejection.index]
        yield receipt, size
