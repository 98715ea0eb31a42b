"""The features that are used through the server."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from itertools import count
from urllib.parse import urlencode

from bench import native, spans
from bench.client import PROTOBUF, Client, Figure, milliseconds
from bench.ingest_shapes import FOUR_RULES, orders
from bench.product import MONTH, Site, send_records

_CONVERSATION = """{ conversation(id: "conversation:c") { roundCount usage { estimatedCostUsd }
    rounds(first: 200) { nodes { id startedAt visitorMessage answer feedbacks { rating }
        calls { model durationMs usage { estimatedCostUsd } } toolRuns { toolName status } } } } }"""
_ROUNDS = "{ rounds(%s) { nodes { id startedAt labels { name value } } pageInfo { endCursor } } }"
_TRIAGE = """mutation($ids: [ID!]!, $assignee: String) {
    feedbackBulkTriage(ids: $ids, input: {assignee: $assignee}) { feedbacks { id } } }"""


def _clients(site: Site) -> tuple[Client, Client]:
    return site.clients(site.account("endpoints"))


def conversation(site: Site) -> Iterator[Figure]:
    reader, writer = _clients(site)
    size = site.scaled(20)
    send_records(writer, native.rounds("c", size, conversationId="c"))
    yield Figure(f"a whole conversation of {size} rounds", reader.median(_CONVERSATION), "ms")


def _as_apollo_asks(reader: Client, text: str) -> Iterator[Figure]:
    def ask(request: object) -> None:
        answer = reader.post("/graphql", json.dumps(request).encode())
        if b'"errors":' in answer:
            raise RuntimeError(f"{answer[:500]!r} for {request}")

    persisted = {
        "extensions": {"persistedQuery": {"version": 1, "sha256Hash": sha256(text.encode()).hexdigest()}}
    }
    ask(persisted | {"query": text})
    yield Figure("their last page as a persisted query", milliseconds(partial(ask, persisted), 50), "ms")
    yield Figure("ten of those in one batch", milliseconds(partial(ask, [persisted] * 10), 20), "ms")


def _export_of_one_label(site: Site, reader: Client) -> Iterator[Figure]:
    filter = json.dumps({"labels": [{"name": "topic", "values": ["topic-7"]}]})

    def over_http() -> None:
        response = reader.open("GET", f"/v1/export/rounds.jsonl?{urlencode({'filter': filter})}")
        if b"topic-7" not in response.read():
            raise RuntimeError(f"The export answered {response.status}, without the rounds.")

    yield Figure("exporting those with one label over HTTP", milliseconds(over_http, 3), "ms")
    command = ["export", "rounds", "--account", site.account("endpoints"), "--filter", filter]
    yield Figure("with roundlog export", milliseconds(partial(site.roundlog.cli, *command)), "ms")


def rounds(site: Site) -> Iterator[Figure]:
    reader, writer = _clients(site)
    size, records = site.scaled(1000, 20), []
    for number in range(size):
        labels = {"topic": f"topic-{number % 20}"}
        start, conversation = native.spread(number, size), f"talk-{number // 3}"
        records += native.round_records(f"r-{number}", start, labels=labels, conversationId=conversation)
    took = milliseconds(partial(send_records, writer, records))
    yield Figure(f"POST /v1/records, {size:,} labelled rounds with their parts", took, "ms")
    site.roundlog.settle()

    cursor = reader.query(_ROUNDS % "first: 10")["rounds"]["pageInfo"]["endCursor"]
    reads = {
        "their second page": _ROUNDS % f'after: "{cursor}"',
        "their last page": _ROUNDS % "last: 50",
        "a page with one label": _ROUNDS % 'filter: {labels: [{name: "topic", values: ["topic-7"]}]}',
        "a search of them for an absent word": _ROUNDS % 'filter: {search: "marzipan"}',
        "callSearch for it": '{ feedbacks(filter: {callSearch: "marzipan"}) { nodes { id } } }',
        "roundStats by day and label": f"""{{
            roundStats({MONTH}, interval: DAY, groupBy: LABEL, label: "topic")
            {{ start key count durationP95Ms usage {{ estimatedCostUsd }} }} }}""",
        "the costliest 20 conversations": f"""{{
            roundStats({MONTH}, groupBy: CONVERSATION, top: 20) {{ key count }} }}""",
        "filterValues of a label": '{ filterValues(of: LABEL_VALUES, label: "topic") { value count } }',
    }
    for name, text in reads.items():
        yield Figure(name, reader.median(text, 0.3), "ms")
    yield from _as_apollo_asks(reader, reads["their last page"])
    yield from _export_of_one_label(site, reader)

    ids = [f"feedback:r-{number}" for number in range(min(site.scaled(20), 200))]
    assignees = map(str, count())
    took = milliseconds(lambda: reader.query(_TRIAGE, ids=ids, assignee=next(assignees)), 5)
    yield Figure(f"assigning {len(ids)} ratings", took, "ms")


def approvals(site: Site) -> Iterator[Figure]:
    reader, writer = _clients(site)
    size, records = site.scaled(1000), []
    for number in range(size):
        start = native.spread(number, size)
        approval = {"type": "jobApproval", "id": "1", "jobId": number, "summary": "Refund 49.90 EUR"}
        status = "APPROVED" if number % 10 else "PENDING"
        records.append(native.job(str(number), start, "WAITING"))
        records.append(approval | {"status": status, "requestedAt": start, "updatedAt": start})
    send_records(writer, records)
    text = "{ approvals(filter: {statuses: [PENDING]}) { totalCount nodes { summary job { name } } } }"
    yield Figure(f"the pending ones of {size:,} approvals, with their count", reader.median(text), "ms")


def sources(site: Site) -> Iterator[Figure]:
    reader, writer = _clients(site)
    size = site.scaled(10)
    body = spans.request({f"library-{number}": spans.agent_run(number) for number in range(size)})
    writer.post("/v1/traces", body, PROTOBUF)
    text = "{ sources { service scope spanCount problems { kind count hint } } }"
    yield Figure(f"sources, of {size} scopes", reader.median(text), "ms")
    command = partial(site.roundlog.cli, "sources", "--account", site.account("endpoints"))
    yield Figure("roundlog sources", milliseconds(command), "ms")


def prometheus(site: Site) -> Iterator[Figure]:
    reader, writer = _clients(site)
    tools, now = site.scaled(20), datetime.now(UTC)
    send_records(writer, [native.tool_run(f"p-{n}", now, f"tool_{n % tools}") for n in range(50 * tools)])

    def scrape() -> None:
        response = reader.open("GET", "/v1/prometheus")
        if b"tool_0" not in response.read():
            raise RuntimeError(f"/v1/prometheus answered {response.status}, without the tools.")

    yield Figure(f"/v1/prometheus with {tools} tools", milliseconds(scrape, 5), "ms")


def mask(site: Site) -> Iterator[Figure]:
    _, writer = site.clients("masked")
    site.set_policy("masked", "masking", FOUR_RULES)
    size = site.scaled(20_000, 1000)
    bodies = iter([json.dumps({"body": orders(size)}).encode() for _ in range(5)])
    took = milliseconds(lambda: writer.post("/v1/mask", next(bodies)), 5)
    yield Figure(f"POST /v1/mask, {size // 1000} KB under four rules", took, "ms")
