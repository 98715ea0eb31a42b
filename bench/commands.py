"""The features of the command line. A command's time includes starting Python."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any

import msgspec

from bench import native
from bench.client import Figure, milliseconds
from bench.data import END, START
from bench.product import Roundlog, Site, send_records

_OWN_PRICE = f"""[[price]]
provider = "openai"
model = "own-model"
from = {START.date()}
input = 0.35
output = 0.90
"""
_numbers = count()


def _timed(site: Site, account: str, *arguments: Any) -> float:
    return milliseconds(partial(site.roundlog.cli, *arguments, "--account", account))


def _beside_writes(site: Site, account: str, name: str, *arguments: Any) -> Iterator[Figure]:
    """The command's time, and the longest that a write to the account takes meanwhile."""
    _, writer = site.clients(account)
    waits = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(milliseconds, partial(site.roundlog.cli, *arguments))
        while not running.done():
            body = json.dumps({"records": [native.call(f"w-{next(_numbers)}", END)]}, default=str).encode()
            waits.append(milliseconds(partial(writer.post, "/v1/records", body)))
            time.sleep(0.05)
    yield Figure(name, running.result(), "ms")
    yield Figure("the slowest write meanwhile", max(waits), "ms")


def import_and_export(site: Site) -> Iterator[Figure]:
    account, size = site.account("commands"), site.scaled(500)
    reader, _ = site.clients(account)
    file = site.roundlog.database.folder / "records.jsonl"
    file.write_bytes(msgspec.json.Encoder().encode_lines(native.rounds("i", size)))
    yield Figure(f"roundlog import, {5 * size:,} records", _timed(site, account, "import", file), "ms")
    took = _timed(site, account, "export", "rounds", "-o", file.with_suffix(".csv"))
    yield Figure(f"roundlog export, {size:,} rounds as CSV", took, "ms")
    took = milliseconds(lambda: reader.open("GET", "/v1/export/rounds.jsonl").read(), 3)
    yield Figure("those as JSON Lines over HTTP", took, "ms")


def visitor(site: Site) -> Iterator[Figure]:
    account, size = site.account("commands"), site.scaled(1000)
    send_records(site.clients(account)[1], native.rounds("v", size, visitorId="v"))
    file = site.roundlog.database.folder / "visitor.jsonl"
    took = _timed(site, account, "export", "--visitor", "v", "-o", file)
    yield Figure(f"roundlog export --visitor, {size:,} rounds", took, "ms")
    yield from _beside_writes(
        site, account, "roundlog erase of them", "erase", "--account", account, "--visitor", "v"
    )


def reprice(site: Site) -> Iterator[Figure]:
    account, size = site.account("commands"), site.scaled(500)
    send_records(site.clients(account)[1], native.rounds("p", size, model="own-model"))
    site.set_policy(account, "prices", _OWN_PRICE)
    command = ["prices", "reprice", "--account", account, "--from", START.date()]
    took = milliseconds(partial(site.roundlog.cli, *command))
    yield Figure(f"roundlog prices reprice, showing {2 * size:,} attempts", took, "ms")
    yield from _beside_writes(site, account, "with --yes", *command, "--yes")


def delete(site: Site) -> Iterator[Figure]:
    account, size = site.account("commands"), site.scaled(2000)
    event = {"type": "jobEvent", "jobId": "j", "name": "tick", "occurredAt": END}
    events = [event | {"id": number, "data": {"number": number}} for number in range(size)]
    send_records(site.clients(account)[1], [native.job("j", END), *events])
    command = ["delete", "--account", account, "--record", "job:j", "--yes"]
    yield from _beside_writes(site, account, f"roundlog delete, a job with {size:,} events", *command)


def retention(site: Site) -> Iterator[Figure]:
    account, size = site.account("retention"), site.scaled(1000)
    send_records(site.clients(account)[1], native.rounds("r", size))
    site.roundlog.settle()
    site.roundlog.cli("retention", "set", "--account", account, "--texts", "1d")
    yield from _beside_writes(site, account, f"roundlog purge, the texts of {size:,} rounds", "purge")
    took = milliseconds(partial(site.roundlog.cli, "account", "delete", account, "--yes"))
    yield Figure("roundlog account delete, with those", took, "ms")


def backup(site: Site) -> Iterator[Figure]:
    """In databases of their own, since a backup has all accounts."""
    database, size = site.roundlog.database, site.scaled(1000)
    original, copy = (
        Roundlog(database, name=site.account(name).replace("-", "_")) for name in ("original", "copy")
    )
    records = database.folder / "records.jsonl"
    records.write_bytes(msgspec.json.Encoder().encode_lines(native.rounds("b", size)))
    original.cli("account", "create", "bench")
    original.cli("import", "--account", "bench", records)
    file = database.folder / f"{original.name}.backup"
    yield Figure(
        f"roundlog backup, {size:,} rounds", milliseconds(partial(original.cli, "backup", file)), "ms"
    )
    yield Figure("roundlog restore of it", milliseconds(partial(copy.cli, "restore", file)), "ms")
