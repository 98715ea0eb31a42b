"""Records for tests: the fixed sample, short builders, and seeded random traffic."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

SAMPLE_FILE = Path(__file__).with_name("records.jsonl")
SAMPLE = [json.loads(line) for line in SAMPLE_FILE.read_text().splitlines()]
START = datetime(2026, 11, 3, 9, tzinfo=UTC)


def at(seconds=0, start=START):
    return (start + timedelta(seconds=seconds)).isoformat()


def when(text):
    return datetime.fromisoformat(text)


def attempt(start=0, seconds=1, **fields):
    return {"status": "SUCCEEDED", "startedAt": at(start), "endedAt": at(start + seconds)} | fields


def call(id, *attempts, **fields):
    return {"type": "call", "id": id, "attempts": list(attempts) or [attempt()]} | fields


def round_(id, **fields):
    return {"type": "round", "id": id, "startedAt": at()} | fields


def tool_run(id, **fields):
    return {
        "type": "toolRun",
        "id": id,
        "toolName": "get_order",
        "status": "SUCCEEDED",
        "startedAt": at(),
    } | fields


def feedback(id, **fields):
    return {"type": "feedback", "id": id, "rating": "DOWN", "createdAt": at()} | fields


def job(id, **fields):
    times = {"createdAt": at(), "updatedAt": at()}
    return (
        {"type": "job", "id": id, "name": "Refund", "trigger": "MANUAL", "status": "RUNNING"} | times | fields
    )


def event(id, job_id, **fields):
    return {"type": "jobEvent", "id": id, "jobId": job_id, "name": "tick", "occurredAt": at()} | fields


def violation(id, **fields):
    return {"type": "violation", "id": id, "occurredAt": at(), "message": "no", "reasons": ["rude"]} | fields


def copies(count):
    """The sample `count` times, each with ids of its own and every link in use."""
    ids = ("id", "roundId", "callId", "jobId", "invocationId")
    extra = [call("c-9", jobId="j-1"), tool_run("t-9", jobId="j-1", roundId="r-1001", invocationId="i-9")]
    return [
        record
        | {name: f"{record[name]}-{number}" for name in ids if name in record}
        | ({"stepId": f"1-{number}"} if "stepId" in record else {})
        for number in range(count)
        for record in SAMPLE + extra
    ]


def all_nodes(account, name, fields, arguments="", first=200, role="admin", **variables):
    """Every row of a list, page by page."""
    declared = "".join(f", ${key}: {type}" for key, (type, _) in variables.items())
    document = (
        f"query($after: String{declared}) {{ list: {name}(first: {first}, after: $after {arguments})"
        f" {{ nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"
    )
    values, after, nodes = {key: value for key, (_, value) in variables.items()}, None, []
    while True:
        page = account.query(document, role, after=after, **values)["list"]
        nodes += page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return nodes
        after = page["pageInfo"]["endCursor"]


def ids(account, name, filter=None, role="admin"):
    """The senders' ids of the rows that match, checked against totalCount."""
    type = f"{name[0].upper()}{name[1:-1]}Filter"
    document = f"query($f: {type}) {{ list: {name}(filter: $f, first: 200) {{ totalCount nodes {{ id }} }} }}"
    page = account.query(document, role, f=filter)["list"]
    assert min(page["totalCount"], 200) == len(page["nodes"])
    return [node["id"].partition(":")[2] for node in page["nodes"]]


def traffic(seed, rounds=40, start=START, days=3, prefix=""):
    """Random records of every type. Some snapshots come in two versions."""
    random = Random(seed)
    pick, records = random.choice, []

    def moment():
        """Many fall on or just beside a quarter hour."""
        quarter = 900 * random.randrange(days * 96)
        return quarter + pick([0, -0.001, 0.001, random.uniform(0, 900)])

    def attempts(second):
        for _ in range(pick([1, 1, 2, 3])):
            took = pick([0, 0.001, 0.02, 0.7, 4, 90]) * random.randint(1, 9)
            usage = {"inputTokens": random.randint(10, 99), "outputTokens": random.randrange(50)}
            yield {
                "status": pick(["SUCCEEDED", "SUCCEEDED", "FAILED", "CANCELLED"]),
                "startedAt": at(second, start),
                "endedAt": at(second := second + took, start),
                "provider": pick(["own-a", "own-b", None]),
                "model": pick(["mine-1", "mine-2", "mine-3", None]),
                "costUsd": pick([None, "0", str(Decimal(random.randrange(1, 10**6)).scaleb(-9))]),
                "usage": pick([None, usage, usage | {"cacheReadTokens": 4, "cacheWriteTokens": 3}]),
            }
            second += 0.001

    for number in range(rounds):
        id, second = f"{prefix}{number}", moment()
        time, later = at(second, start), at(second + 50, start)
        links = {"roundId": pick([id, id, id, None]), "jobId": pick([None, None, f"{prefix}{number // 5}"])}
        if random.random() < 0.7:
            head = round_(id, startedAt=time, conversationId=pick(["a", "b"]), widgetId=pick(["x", None]))
            records += [head, head | {"endedAt": later, "status": pick(["SUCCEEDED", "FAILED"])}][
                : pick([1, 2])
            ]
        for index in range(random.randrange(4)):
            text = {"input": pick([None, "Größe M?", "size L?"]), "output": pick([None, "Ja", "Yes, 100%"])}
            purpose = pick([None, "ANSWER", "TOOL_USE", "SUB_AGENT"])
            kind = {
                "purpose": purpose,
                "internal": random.random() < 0.15,
                "toolNames": pick([[], ["a"], ["a", "b"]]),
            }
            records.append(call(f"{id}-{index}", *attempts(second + index), **links, **text, **kind))
        for index in range(random.randrange(3)):
            failure = pick([None, None, "REJECTED", "TIMEOUT", "NOT_SENT", "OTHER"])
            fields = {
                "toolName": pick(["a", "b"]),
                "toolkit": pick(["shop", None]),
                "status": "FAILED" if failure else "SUCCEEDED",
                "failureKind": failure,
                "attempt": index + 1,
                "endedAt": pick([None, at(second + random.uniform(0, 9), start)]),
                "response": pick([None, {"status": 200}, {"status": 502}]),
            }
            records.append(tool_run(f"{id}-{index}", startedAt=time, **links, **fields))
        if random.random() < 0.6:
            target = pick([{"roundId": id}, {"callId": f"{id}-0"}])
            rating = feedback(id, createdAt=time, reason=pick([None, "slow", "wrong"]), **target)
            records += [rating, rating | {"rating": "UP", "updatedAt": later}][: pick([1, 2])]
        if number < rounds // 5:
            run = job(
                id,
                createdAt=time,
                updatedAt=time,
                trigger=pick(["MANUAL", "WEBHOOK"]),
                owner=pick(["o", None]),
            )
            records += [run, run | {"status": pick(["SUCCEEDED", "FAILED"]), "updatedAt": later}][
                : pick([1, 2])
            ]
            records.append(event("1", id, occurredAt=time))
        if random.random() < 0.3:
            reasons = pick([[], ["rude"], ["rude", "spam"]])
            records.append(
                violation(id, occurredAt=time, reasons=reasons, policyVersion=pick(["1", "2", None]))
            )
    return records
