"""Builds traces, sends them, and reads back what they became."""

import json
import os
from base64 import b64decode, urlsafe_b64encode
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

CAPTURES = Path(__file__).parent / "captures"
SCENARIOS = sorted(
    f"{path.parent.name}/{path.name.partition('.')[0]}" for path in CAPTURES.glob("*/*.expected.json")
)
PROTOBUF = "application/x-protobuf"
MASK_EMAILS = '[[rule]]\ndetector = "email"\n'
EPOCH_NS = int(datetime(2026, 1, 10, 12, tzinfo=UTC).timestamp()) * 10**9
_IDS = ("traceId", "spanId", "parentSpanId")

_USAGE = (
    "usage { inputTokens outputTokens cacheReadTokens cacheWriteTokens reasoningTokens estimatedCostUsd }"
)
_RUN = """toolName toolkit method endpoint status failureKind httpStatus retryCount errorText durationMs
    request { url body } response { body }"""
_ROUND = f"""
    startedAt durationMs status conversationId visitorId widgetId visitorMessage answer {_USAGE}
    calls {{
        status model purpose agent input output toolNames finishReason {_USAGE}
        attempts {{ startedAt durationMs status provider model httpStatus errorText {_USAGE} }}
    }}
    toolRuns {{ {_RUN} }}"""


def round_of(account, trace_id):
    return account.query(f"query($id: ID!) {{ round(id: $id) {{ {_ROUND} }} }}", id=f"round:{trace_id}")[
        "round"
    ]


def counts(account):
    lists = ("rounds", "aiActions", "toolRuns", "violations")
    data = account.query("{ " + " ".join(f"{name} {{ totalCount }}" for name in lists) + " }")
    return {name: data[name]["totalCount"] for name in lists}


def stats(account):
    period = '{from: "2025-01-01T00:00:00Z", to: "2028-01-01T00:00:00Z"}'
    rows = account.query(f"{{ usageStats(period: {period}) {{ attemptCount internalCostUsd {_USAGE} }} }}")
    return rows["usageStats"][0]


def _recode_ids(node, recode):
    if isinstance(node, list):
        return [_recode_ids(item, recode) for item in node]
    if isinstance(node, dict):
        return {key: recode(item) if key in _IDS else _recode_ids(item, recode) for key, item in node.items()}
    return node


def to_message(document):
    request = ExportLogsServiceRequest() if "resourceLogs" in document else ExportTraceServiceRequest()
    return json_format.ParseDict(
        _recode_ids(document, lambda id: urlsafe_b64encode(bytes.fromhex(id)).decode()), request
    )


def to_document(message):
    document = json_format.MessageToDict(message, use_integers_for_enums=True)
    return _recode_ids(document, lambda id: b64decode(id).hex())


def post(account, signal, body, content_type=PROTOBUF):
    response = account.post(f"/v1/{signal}", content=body, headers={"Content-Type": content_type})
    assert response.status_code == 200, response.content
    assert response.content in (b"", b"{}")


def expected_of(scenario):
    return json.loads((CAPTURES / f"{scenario}.expected.json").read_text())


def files_of(scenario):
    """Each request's signal, body and content type."""
    folder = (CAPTURES / scenario).parent
    files = expected_of(scenario)["files"]
    return [(file["signal"], (folder / file["file"]).read_bytes(), file["content_type"]) for file in files]


def _value(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": "Infinity" if value == float("inf") else value}
        case list():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": pairs(value)}}
    return {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items() if value is not None]


class Trace:
    """Times are milliseconds. A span is its OTLP JSON, with the name of its scope beside the other keys."""

    def __init__(self):
        self.id = os.urandom(16).hex()
        self.spans = []

    def span(self, start, end, attributes=None, *, parent=None, error=None, scope="app", **fields):
        span = {
            "scope": scope,
            "traceId": self.id,
            "spanId": os.urandom(8).hex(),
            "parentSpanId": parent["spanId"] if parent else "",
            "name": "span",
            "startTimeUnixNano": str(EPOCH_NS + start * 10**6),
            "endTimeUnixNano": str(EPOCH_NS + end * 10**6),
            "attributes": pairs(attributes or {}),
            "status": {} if error is None else {"code": 2, "message": error},
            **fields,
        }
        self.spans.append(span)
        return span

    def chat(self, start, end, asked=None, said=None, more=None, *, model="gpt-4o", **options):
        def messages(role, text):
            return text and json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

        used = (
            {} if "error" in options else {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}
        )
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": model,
            "gen_ai.input.messages": messages("user", asked),
            "gen_ai.output.messages": messages("assistant", said),
        }
        return self.span(start, end, attributes | used | (more or {}), **options)

    def tool(self, start, end, result=None, more=None, *, name="get_order", **options):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.arguments": '{"id": "A-1"}',
            "gen_ai.tool.call.result": result,
        }
        return self.span(start, end, attributes | (more or {}), **options)

    def http(self, start, end, url, status=None, more=None, **options):
        attributes = {"http.request.method": "GET", "url.full": url, "http.response.status_code": status}
        return self.span(start, end, attributes | (more or {}), kind=3, **options)

    def log(self, span, time, event, body):
        ids = {"traceId": self.id, "spanId": span["spanId"]}
        return {**ids, "timeUnixNano": str(EPOCH_NS + time * 10**6), "eventName": event, "body": _value(body)}


def document(*spans, resource=None):
    scopes = [
        {"scope": {"name": span["scope"]}, "spans": [{key: span[key] for key in span.keys() - {"scope"}}]}
        for span in spans
    ]
    return {"resourceSpans": [{"resource": {"attributes": pairs(resource or {})}, "scopeSpans": scopes}]}


def send(account, *spans, resource=None):
    post(account, "traces", json.dumps(document(*spans, resource=resource)).encode(), "application/json")


def send_logs(account, *logs):
    body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]})
    post(account, "logs", body.encode(), "application/json")


def together(account, spans):
    send(account, *spans)


def parents_first(account, spans):
    for span in spans:
        send(account, span)


def children_first(account, spans):
    parents_first(account, spans[::-1])


DELIVERIES = [together, parents_first, children_first]


_SHAPES = {
    "traces": (ExportTraceServiceRequest, "resource_spans", "scope_spans", "spans"),
    "logs": (ExportLogsServiceRequest, "resource_logs", "scope_logs", "log_records"),
}


class Item(NamedTuple):
    """A span or a log record, with what its request says of it."""

    signal: str
    resource: object
    scope: object
    leaf: object


def items_in(signal, body, content_type):
    request, resources, scopes, leaves = _SHAPES[signal]
    message = request.FromString(body) if content_type == PROTOBUF else to_message(json.loads(body))
    return [
        Item(signal, resource.resource, scope.scope, leaf)
        for resource in getattr(message, resources)
        for scope in getattr(resource, scopes)
        for leaf in getattr(scope, leaves)
    ]


@cache
def items_of(scenario):
    return [item for file in files_of(scenario) for item in items_in(*file)]


class Replay:
    """Sends items as if another process had made them, under new trace ids."""

    def __init__(self, account):
        self.account = account
        self.process = os.urandom(8).hex()
        self._ending = os.urandom(8)

    def id_of(self, trace_id):
        """Some senders begin an id with the time, which stays."""
        ending = bytes(a ^ b for a, b in zip(trace_id[8:], self._ending, strict=False))
        return trace_id[:8] + ending

    def send(self, items):
        for signal, (request, resources, scopes, leaves) in _SHAPES.items():
            message = request()
            for item in (item for item in items if item.signal == signal):
                holder = getattr(message, resources).add(resource=item.resource)
                holder.resource.attributes.add(key="process.id").value.string_value = self.process
                copies = getattr(getattr(holder, scopes).add(scope=item.scope), leaves)
                copies.append(item.leaf)
                copies[0].trace_id = self.id_of(item.leaf.trace_id)
            if message.ByteSize():
                post(self.account, signal, message.SerializeToString())

    def reversed(self, items):
        self.one_at_a_time(items[::-1])

    def one_at_a_time(self, items):
        for item in items:
            self.send([item])

    def twice(self, items):
        self.send(items)
        self.send(items)


def all_rounds(account):
    """Oldest first."""
    ids = account.query("{ rounds(orderBy: OLDEST, first: 200) { nodes { id } } }")["rounds"]["nodes"]
    return [round_of(account, node["id"].removeprefix("round:")) for node in ids]


def agent(name="support", **more):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **more}


def chain(given, returned=None):
    return {"openinference.span.kind": "CHAIN", "input.value": given, "output.value": returned}


def history(*texts):
    """A prompt in which the visitor and the assistant take turns."""
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"gen_ai.input.messages": json.dumps(messages)}
