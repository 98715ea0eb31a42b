"""ClickHouse, through its makers' package chdb, in a process and a virtual environment of its own.

Run as a program, this file is that process: it reads a statement a line, and answers with its time and rows.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_PACKAGES = ["chdb==4.6.0", "chdb-core==26.12.0"]
_NAME = "LowCardinality(String)"
_SHARED = {"widget": _NAME, "labels": f"Map({_NAME}, String)", "status": _NAME}
_TABLES = {
    "rounds": {**_SHARED, "cost": "Int64", "duration": "Int64", "conversation": "String"},
    "attempts": {**_SHARED, "model": _NAME, "agent": _NAME, "cost": "Int64", "tokens": "Int64"},
    "tool_runs": {**_SHARED, "tool": _NAME, "duration": "Int64"},
    "ratings": {**_SHARED, "model": _NAME},
}


class Answer(NamedTuple):
    milliseconds: float  # inside its process, with no HTTP and no GraphQL
    rows: list[list[Any]]


class ClickHouse:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, sql: str) -> Answer:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(sql), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"ClickHouse failed on {sql}")
        milliseconds, text = json.loads(line)
        return Answer(milliseconds, [json.loads(row) for row in text.splitlines()])

    def load(self, folder: Path) -> None:
        """A MergeTree table for each file of JSON lines, ordered by account and time."""
        for table, types in _TABLES.items():
            columns = ", ".join(f"{name} {type}" for name, type in types.items())
            self.ask(
                f"CREATE OR REPLACE TABLE {table} (account UInt32, time DateTime64(3, 'UTC'), {columns})"
                " ENGINE = MergeTree ORDER BY (account, time)"
            )
            self.ask(
                f"INSERT INTO {table} SELECT 1, fromUnixTimestamp64Milli(ms), {', '.join(types)}"
                f" FROM file('{folder / table}.jsonl', JSONEachRow, 'ms Int64, {columns}')"
            )
            self.ask(f"OPTIMIZE TABLE {table} FINAL")


def _install(folder: Path) -> Path:
    python = folder / "bin/python"
    if not any(folder.glob("lib/*/site-packages/chdb")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PACKAGES], check=True)
    return python


@contextmanager
def running(environment: Path, data: Path) -> Iterator[ClickHouse]:
    command = [_install(environment), "-P", __file__, data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield ClickHouse(process)


def _serve(data: str) -> None:
    from chdb.session import Session  # type: ignore[import-not-found]

    session = Session(data)
    session.query("SET output_format_json_quote_64bit_integers = 0")
    for line in sys.stdin:
        began = time.perf_counter()
        result = session.query(json.loads(line), "JSONCompactEachRow")
        milliseconds = (time.perf_counter() - began) * 1000
        print(json.dumps([milliseconds, result.data()]), flush=True)
    session.close()


if __name__ == "__main__":
    _serve(sys.argv[1])
