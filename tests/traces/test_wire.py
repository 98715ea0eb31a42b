"""The OTLP/HTTP protocol: encodings, statuses, partial success and odd input."""

import gzip
import json
import zlib
from compression import zstd

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.traces.traces import PROTOBUF, Trace, counts, document, post, round_of, send, to_message

JSON = "application/json"


def request(account, body, content_type=PROTOBUF, signal="traces", role="ingest", **headers):
    return account.post(
        f"/v1/{signal}", role=role, content=body, headers={"Content-Type": content_type, **headers}
    )


def binary(*spans):
    return to_message(document(*spans)).SerializeToString()


def test_a_span_is_the_same_in_protobuf_and_in_upper_case_json(account):
    trace = Trace()
    chat = trace.chat(0, 9)
    post(account, "traces", binary(chat))
    send(account, chat | {"traceId": trace.id.upper(), "spanId": chat["spanId"].upper(), "unknownField": 1})
    assert counts(account)["aiActions"] == 1
    assert round_of(account, trace.id)["usage"]["inputTokens"] == 100


def zstd_stream(data):
    """As a streaming encoder writes it, with no size in the frame's head."""
    stream = zstd.ZstdCompressor()
    return stream.compress(data) + stream.flush()


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("zstd", zstd.compress),
        ("zstd", zstd_stream),
    ],
)
def test_compression_and_chunks(account, encoding, compress):
    packed = compress(binary(Trace().chat(0, 9)))
    past_small = compress(binary(Trace().chat(0, 9, "long " * 50_000)))
    bomb = compress(bytes(33 << 20))
    bodies = [iter([packed[:20], packed[20:]]), past_small, packed[:-3], packed + b"x", b"plain", bomb]
    statuses = [request(account, body, **{"Content-Encoding": encoding}).status_code for body in bodies]
    assert (statuses, counts(account)["rounds"]) == ([200, 200, 400, 400, 400, 413], 2)
    assert request(account, packed, **{"Content-Encoding": "br"}).status_code == 415


def test_metrics_are_answered_and_not_kept(account):
    before = account.dump()
    body = json.dumps({"resourceMetrics": [{"scopeMetrics": [{"metrics": [{"name": "x" * 200_000}]}]}]})
    assert request(account, body, JSON, "metrics").json() == {}
    assert request(account, b"\n\0", PROTOBUF, "metrics").status_code == 200
    assert Status.FromString(request(account, b"", PROTOBUF, "metrics", "member").content).code == 7
    assert account.dump() == before


def test_an_undecoded_space_after_bearer_is_accepted(account):
    assert request(account, b"", Authorization=f"Bearer%20{account.tokens['ingest']}").status_code == 200


@pytest.mark.parametrize(("body", "content_type"), [(b"", PROTOBUF), (b"{}", JSON)])
@pytest.mark.parametrize("signal", ["traces", "logs"])
def test_an_empty_request_succeeds(account, signal, body, content_type):
    response = request(account, body, content_type, signal)
    assert (response.status_code, response.headers["content-type"], response.content) == (
        200,
        content_type,
        body,
    )


def test_errors_are_a_status_in_the_requests_encoding(account):
    response = request(account, b"\xff\xff\xff")
    assert response.status_code == 400
    assert "protobuf" in Status.FromString(response.content).message
    response = request(account, b'{"resourceSpans": 5}', JSON)
    assert response.status_code == 400
    assert "resourceSpans" in response.json()["message"]
    assert request(account, b"[" * 100_000, JSON).status_code == 400
    assert Status.FromString(request(account, b"", role="member").content).code == 7
    assert request(account, b"", "text/plain").status_code == 415


def test_too_many_spans_are_refused(account):
    body = json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [{}] * 50_001}]}]})
    response = request(account, body, JSON)
    assert response.status_code == 413
    assert "50,000" in response.json()["message"]


def test_a_bad_span_is_rejected_alone(account):
    trace = Trace()
    spans = [trace.chat(0, 9), trace.chat(0, 9, traceId="00" * 16), trace.chat(0, 9, startTimeUnixNano="0")]
    partial = ExportTraceServiceResponse.FromString(request(account, binary(*spans)).content).partial_success
    assert partial.rejected_spans == 2
    assert "trace id" in partial.error_message
    assert "start time" in partial.error_message
    response = request(account, json.dumps(document(trace.chat(0, 9, spanId="not hex"))), JSON)
    assert response.json()["partialSuccess"]["rejectedSpans"] == "1"
    assert counts(account)["aiActions"] == 1


def test_a_genai_event_without_a_span_is_rejected_and_other_logs_are_ignored(account):
    logs = [{"eventName": "gen_ai.choice"}, {"body": {"stringValue": "Server started"}}]
    response = request(
        account, json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}), JSON, "logs"
    )
    assert response.json()["partialSuccess"]["rejectedLogRecords"] == "1"


def test_odd_characters_in_json(account):
    trace = Trace()
    odd = {
        "gen_ai.usage.output_tokens": float("nan"),
        "user.id": "v\0",
        "a\ud83d": 1,
        "gen_ai.agent.name": "\ud83d",
    }
    root = trace.chat(0, 9, "a\0b\ud83dc \\u0000", "d\0", odd, model="m\0")
    trace.tool(10, 19, '{"k\\u0000": "\\ud83d", "n": 107505301260286111}\0', parent=root, error="e\0")
    send(account, *trace.spans)
    round = round_of(account, trace.id)
    assert round["visitorMessage"] == "a\ufffdb\ufffdc \\u0000"
    assert (round["answer"], round["visitorId"], round["usage"]["outputTokens"]) == ("d\ufffd", "v\ufffd", 0)
    assert "107505301260286111" in round["toolRuns"][0]["response"]["body"]


def test_odd_characters_in_protobuf(account):
    trace = Trace()
    body = binary(
        trace.chat(0, 9, "half: ???", more={"session.id": "s\0", "gen_ai.usage.input_tokens": float("inf")})
    )
    post(account, "traces", body.replace(b"???", "\ud83d".encode(errors="surrogatepass")))
    round = round_of(account, trace.id)
    assert round["visitorMessage"].startswith("half: \ufffd")
    assert (round["conversationId"], round["usage"]["inputTokens"]) == ("s\ufffd", 0)


ODD_VALUES = [
    7,
    -1,
    1.5,
    True,
    "",
    "[{",
    '[{"type": {}, "text": []}]',
    "x" * 300,
    [["a"], {"b": 1}],
    {"role": ["user"]},
]
DIALECTS = {
    "gen_ai.operation.name": ["chat", "execute_tool", "invoke_agent"],
    "openinference.span.kind": ["LLM", "TOOL", "AGENT", "GUARDRAIL"],
    "ai.operationId": ["ai.generateText.doGenerate", "ai.toolCall"],
    "traceloop.span.kind": ["tool", "agent"],
    "http.request.method": ["GET"],
}
READ = """
    gen_ai.provider.name gen_ai.request.model gen_ai.response.model gen_ai.response.id gen_ai.agent.name
    gen_ai.usage.input_tokens gen_ai.input.messages gen_ai.output.messages gen_ai.prompt.0.content
    gen_ai.response.finish_reasons gen_ai.tool.name gen_ai.tool.call.result events llm.model_name
    input.value output.value llm.invocation_parameters llm.input_messages.0.message.role
    llm.output_messages.0.message.content tool.name ai.model.provider ai.prompt.messages ai.response.text
    ai.response.toolCalls ai.toolCall.result traceloop.entity.input traceloop.entity.output session.id
    user.id url.full http.response.status_code error.type roundlog.purpose roundlog.toolkit
    roundlog.answer roundlog.visitor_message
"""


def test_extreme_times_numbers_and_nesting(account):
    early, late = Trace(), Trace()
    chat = early.chat(0, 9, startTimeUnixNano="1")
    chat["attributes"].append({"key": "count", "value": {"intValue": 1e21}})
    send(account, chat, late.chat(0, 9, startTimeUnixNano=str(2**63 - 1), endTimeUnixNano="5"))
    assert round_of(account, late.id)["durationMs"] == 0
    deep = [
        early.span(0, 9, {"traceloop.span.kind": "tool", "traceloop.entity.input": wrapped})
        for depth in (*range(930, 1000, 3), 100_000)
        for wrapped in ['{"args": %s, "kwargs": {}}' % ("[" * depth + "]" * depth)]
    ]
    assert account.post("/v1/traces", json=document(*deep, Trace().chat(0, 9))).status_code == 200
    assert counts(account)["rounds"] == 3


def test_no_attribute_value_loses_a_batch(account):
    kinds = [{key: kind} for key, kinds in DIALECTS.items() for kind in kinds]
    spans = [
        Trace().span(0, 9, dict.fromkeys(READ.split(), value) | kind, kind=3, error=error)
        for value in ODD_VALUES
        for kind in (*kinds, *({key: value} for key in DIALECTS))
        for error in (None, "")
    ]
    good = Trace()
    send(account, *spans, good.chat(0, 9, "Hi"))
    assert round_of(account, good.id)["visitorMessage"] == "Hi"
