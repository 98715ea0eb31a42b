"""Times what users call besides reads and OTLP, each small and large."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from typing import Any

import msgspec

from bench.client import Client, Running, p95
from bench.data import END, START
from bench.product import COMMAND, READS, Roundlog, send_records
from roundlog.gql.cli.demo.traffic import Day

Line = tuple[str, float | str, str]

_RULES = '[[rule]]\ndetector = "email"\n[[rule]]\nkey = "birthDate"\n[[rule]]\npath = "$..customer.name"\n'
_TRIAGE = (
    "mutation($ids: [ID!]!, $notes: String) { feedbackBulkTriage(ids: $ids, input:"
    " {notes: $notes}) { feedbacks { id } } }"
)


def demo_records(days: int, until: Any = END) -> list[Any]:
    dates = [(until - timedelta(days=ago + 1)).date() for ago in range(days)]
    return [record for date in dates for record in Day(date, opening=False).records()]


def _ms(work: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def _records(roundlog: Roundlog, server: Running) -> Iterator[Line]:
    _, writer = roundlog.clients(server, "native")
    single = (msgspec.json.encode({"records": [record]}) for record in demo_records(1))
    yield "POST /v1/records, one record", _ms(lambda: writer.post("/v1/records", next(single)), 200), "ms"
    records = demo_records(250, START)
    yield (
        "POST /v1/records, batches of 1,000",
        1000 * len(records) / _ms(lambda: send_records(writer, records)),
        "records/s",
    )
    roundlog.cli("account", "create", "import")
    for name, part in (("10 records", records[:10]), (f"{len(records):,} records", records)):
        file = roundlog.database.folder / "records.jsonl"
        file.write_bytes(msgspec.json.Encoder().encode_lines(part))
        yield (
            f"roundlog import, {name}",
            _ms(lambda file=file: roundlog.cli("import", "--account", "import", file)),
            "ms",
        )


def _mask(roundlog: Roundlog, server: Running, reader: Client) -> Iterator[Line]:
    _, writer = roundlog.clients(server, "mask")
    (rules := roundlog.database.folder / "masking.toml").write_text(_RULES)
    roundlog.cli("masking", "set", "--account", "mask", rules)
    order = {
        "order": "A-1042",
        "state": "shipped",
        "items": list(range(12)),
        "customer": {"name": "N N", "email": "n@example.com"},
    }
    numbers = count()

    def mask(body: bytes) -> None:
        writer.post("/v1/mask", body.replace(b"1042", b"%d" % next(numbers), 1))  # never the same twice

    for name, size in (("1 KiB", 1 << 10), ("100 KiB", 100 << 10), ("1 MiB", 1 << 20)):
        body = json.dumps({"body": [order] * (size // len(json.dumps(order)))}).encode()
        yield f"POST /v1/mask, {name}", _ms(partial(mask, body), 9), "ms"
    with ThreadPoolExecutor(1) as pool:
        masking = pool.submit(_ms, partial(mask, body), 12)
        yield (
            "p95 of a page while 1 MiB bodies are masked",
            p95(reader.times(READS["newest 50 calls"].text, [{}], 2)),
            "ms",
        )
        masking.result()


def _job(roundlog: Roundlog, server: Running) -> Iterator[Line]:
    reader, writer = roundlog.clients(server, "job")
    times = {"createdAt": START, "updatedAt": START}
    job = {"type": "job", "id": "j", "name": "Long", "trigger": "MANUAL", "status": "SUCCEEDED", **times}
    events = [
        {"type": "jobEvent", "id": n, "jobId": "j", "name": "tick", "occurredAt": START, "data": {"n": n}}
        for n in range(100_000)
    ]
    yield "a job with 100,000 events, sending", _ms(lambda: send_records(writer, [job, *events])), "ms"
    for name, fields in (("first page", "nodes { name data }"), ("totalCount", "totalCount")):
        text = f'{{ agentJob(id: "job:j") {{ events {{ {fields} }} }} }}'
        yield f"a job with 100,000 events, {name}", statistics.median(reader.times(text, [{}], 1)), "ms"
    yield "roundlog purge, 100,000 events", _ms(lambda: roundlog.cli("purge")), "ms"
    yield "roundlog purge, nothing to do", _ms(lambda: roundlog.cli("purge")), "ms"


def _export(roundlog: Roundlog, server: Running, reader: Client) -> Iterator[Line]:
    yield (
        "export over HTTP, violations",
        _ms(lambda: reader.open("GET", "/v1/export/violations.csv").read(), 5),
        "ms",
    )
    before = peak = server.process.memory_info().rss
    rows, began, response = 0, time.perf_counter(), reader.open("GET", "/v1/export/rounds.jsonl")
    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.submit(reader.times, READS["newest 50 calls"].text, [{}], 2)
        while chunk := response.read(1 << 20):
            rows, peak = rows + chunk.count(b"\n"), max(peak, server.process.memory_info().rss)
    yield f"export over HTTP, {rows:,} rounds as JSON Lines", rows / (time.perf_counter() - began), "rows/s"
    yield "rise of the server's memory in that export", (peak - before) / (1 << 20), "MiB"
    yield "p95 of a page during that export", p95(meanwhile.result()), "ms"
    file, rows = (
        roundlog.database.folder / "feedbacks.csv",
        reader.query("{ feedbacks { totalCount } }")["feedbacks"]["totalCount"],
    )
    took = _ms(lambda: roundlog.cli("export", "--account", "bench", "feedbacks", "-o", file))
    yield f"roundlog export, {rows:,} ratings as CSV", 1000 * rows / took, "rows/s"


def operations(roundlog: Roundlog, server: Running, reader: Client) -> Iterator[Line]:
    yield (
        "roundlog --help",
        _ms(lambda: subprocess.run([COMMAND, "--help"], capture_output=True, check=True), 5),
        "ms",
    )
    yield from _records(roundlog, server)
    ids, notes = (
        [
            node["id"]
            for node in reader.query("{ feedbacks(first: 200) { nodes { id } } }")["feedbacks"]["nodes"]
        ],
        count(),
    )
    for size in (1, 200):
        yield (
            f"triage of {size}",
            _ms(lambda size=size: reader.query(_TRIAGE, ids=ids[:size], notes=str(next(notes))), 9),
            "ms",
        )
    yield from _mask(roundlog, server, reader)
    yield from _job(roundlog, server)
    yield from _export(roundlog, server, reader)
    yield (
        "roundlog erase, a visitor",
        _ms(lambda: roundlog.cli("erase", "--account", "bench", "--visitor", "v-7")),
        "ms",
    )
    _, writer = roundlog.clients(server, "erase")
    records = [
        record | {"visitorId": "v"} if record["type"] == "round" else record for record in demo_records(160)
    ]
    send_records(writer, records)
    name = f"roundlog erase, a visitor with {sum(record['type'] == 'round' for record in records):,} rounds"
    yield name, _ms(lambda: roundlog.cli("erase", "--account", "erase", "--visitor", "v")), "ms"
