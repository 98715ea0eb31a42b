"""No body within the limit on size takes a worker past 400 MiB, and the memory comes back."""

import json
import re
from compression import zstd
from pathlib import Path

import psutil
import pytest

from tests.harness import Server, eventually
from tests.samples import violation
from tests.server.otlp import chats

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not psutil.LINUX, reason="it reads /proc")]

MIB = 1 << 20
ROOM = 31 * MIB
PROTOBUF, JSON, LINES = "application/x-protobuf", "application/json", "application/x-ndjson"
SPAN = chats(1).resource_spans[0].scope_spans[0].spans[0].SerializeToString()
TIME = "2026-11-03T09:15:00Z"


def field(number, content):
    length = bytearray()
    rest = len(content)
    while rest >= 0x80:
        length.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([number << 3 | 2, *length, rest]) + content


def filling(piece):
    return piece * (ROOM // len(piece))


def in_scope(content):
    return field(1, field(2, content))


def attribute(key, value):
    return field(9, field(1, key) + field(2, value))


def one_span(more):
    return in_scope(field(2, SPAN + more))


TOOL = attribute(b"gen_ai.operation.name", field(1, b"execute_tool"))


def listed(value, count=None):
    return b"[" + b",".join([value] * count) + b"]" if count else b"[" + filling(value + b",") + value + b"]"


def json_spans(spans):
    return b'{"resourceSpans": [{"scopeSpans": [{"spans": %s}]}]}' % spans


def json_span(attributes):
    head = {"traceId": "1" * 32, "spanId": "1" * 16, "startTimeUnixNano": "1"}
    return json.dumps(head)[:-1].encode() + b', "attributes": %s}' % attributes


def tool_run(body):
    head = {"type": "toolRun", "id": "t", "toolName": "t", "status": "SUCCEEDED", "startedAt": TIME}
    return json.dumps(head)[:-1].encode() + b', "response": {"body": %s}}' % body


def calls_full_of_attempts():
    attempts = [{"status": "FAILED", "startedAt": TIME, "endedAt": TIME}] * 1000
    calls = [{"type": "call", "id": number, "attempts": attempts} for number in range(350)]
    return json.dumps({"records": calls}, separators=(",", ":")).encode()


def distinct_attributes(count):
    return b"".join(attribute(b"%x" % number, b"") for number in range(count))


def padded(body):
    return body + b" " * (ROOM - len(body))


BODIES = {
    "spans": ("traces", PROTOBUF, 413, lambda: in_scope(filling(b"\x12\0"))),
    "scopes": ("traces", PROTOBUF, 413, lambda: field(1, filling(b"\x12\0"))),
    "resources": ("traces", PROTOBUF, 413, lambda: filling(b"\n\0")),
    "unknown fields": ("traces", PROTOBUF, 413, lambda: filling(b"\x10\0")),
    "attributes": ("traces", PROTOBUF, 413, lambda: one_span(filling(b"\x4a\2\n\0"))),
    "resource attributes": ("traces", PROTOBUF, 413, lambda: field(1, field(1, filling(b"\n\0")))),
    "array items": ("traces", PROTOBUF, 413, lambda: one_span(attribute(b"a", field(5, filling(b"\n\0"))))),
    "events, just allowed": ("traces", PROTOBUF, 200, lambda: one_span(b"\x5a\0" * 999_000)),
    "attributes, just allowed": ("traces", PROTOBUF, 200, lambda: one_span(distinct_attributes(330_000))),
    "empty attributes, just allowed": ("traces", PROTOBUF, 200, lambda: one_span(b"\x4a\0" * 999_000)),
    "text that is not UTF-8": (
        "traces",
        PROTOBUF,
        400,
        lambda: one_span(attribute(b"a", field(1, filling(b"\xff")))),
    ),
    "a long result": (
        "traces",
        PROTOBUF,
        200,
        lambda: one_span(
            TOOL + attribute(b"gen_ai.tool.call.result", field(1, "😀".encode() + filling(b"a ")))
        ),
    ),
    "a long text": ("records", LINES, 200, lambda: tool_run(b'"\\ud83d\\ude00%s"' % filling(b"a "))),
    "large spans": (
        "traces",
        PROTOBUF,
        200,
        lambda: in_scope(field(2, SPAN + distinct_attributes(100_000)) * 6),
    ),
    "JSON in an attribute": (
        "traces",
        PROTOBUF,
        200,
        lambda: one_span(attribute(b"gen_ai.input.messages", field(1, listed(b"{}")))),
    ),
    "log records": ("logs", PROTOBUF, 413, lambda: in_scope(filling(b"\x12\0"))),
    "JSON spans": ("traces", JSON, 413, lambda: json_spans(listed(b"{}"))),
    "JSON spans, fewer": ("traces", JSON, 413, lambda: padded(json_spans(listed(b"{}", 1_990_000)))),
    "JSON attributes": (
        "traces",
        JSON,
        413,
        lambda: json_spans(b"[%s]" % json_span(listed(b"{}", 1_900_000))),
    ),
    "JSON values, just allowed": (
        "traces",
        JSON,
        200,
        lambda: padded(json_spans(b"[%s]" % json_span(listed(b'{"value":{}}', 330_000)))),
    ),
    "records": ("records", JSON, 413, lambda: b'{"records": %s}' % listed(b"1")),
    "records, fewer": ("records", JSON, 413, lambda: padded(b'{"records": %s}' % listed(b"1", 1_990_000))),
    "lines": ("records", LINES, 413, lambda: filling(b"1\n")),
    "values in a body": ("records", LINES, 422, lambda: tool_run(listed(b"[1]", 900_000))),
    "values in a body, just allowed": (
        "records",
        LINES,
        200,
        lambda: tool_run(listed(b'{"a":1.5}', 499_000)),
    ),
    "JSON in a string": ("records", LINES, 200, lambda: tool_run(b'"%s"' % listed(b"{}"))),
    "escapes": ("records", LINES, 200, lambda: tool_run(b'"\\u0000%s"' % filling(b"\\\\"))),
    "attempts": ("records", JSON, 200, calls_full_of_attempts),
}


@pytest.fixture(scope="module")
def own_server(server):
    with Server(server.folder, ROUNDLOG_INGEST_PROCESSES=1, **server.variables) as started:
        yield started


def mebibytes(workers, name):
    """That figure of the worker that has the largest."""
    texts = [Path(f"/proc/{worker.pid}/status").read_text() for worker in workers]
    return max(int(re.search(rf"{name}:\s+(\d+)", text)[1]) >> 10 for text in texts)


@pytest.mark.parametrize("name", BODIES)
def test_a_worker_stays_within_400_mib(own_server, name):
    route, media_type, status, make_body = BODIES[name]
    account = own_server.new_account()
    account.send(violation("v"))
    workers = psutil.Process(own_server.process.pid).children()
    for worker in workers:
        Path(f"/proc/{worker.pid}/clear_refs").write_text("5")  # resets the peak
    before = mebibytes(workers, "VmRSS")

    headers = {"Content-Type": media_type, "Content-Encoding": "zstd"}
    response = account.post(f"/v1/{route}", content=zstd.compress(make_body()), headers=headers)

    assert response.status_code == status, response.content[:300]
    assert mebibytes(workers, "VmHWM") < 400
    eventually(lambda: mebibytes(workers, "VmRSS") < before + 40, seconds=10)
