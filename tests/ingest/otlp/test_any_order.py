"""Any split, order and repetition of a capture gives the same records."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.ingest.otlp.traces import PROTOBUF, SCENARIOS, counts, files_of, post, round_of, stats, to_message

SHAPES = {
    "traces": (ExportTraceServiceRequest, "resource_spans", "scope_spans", "spans"),
    "logs": (ExportLogsServiceRequest, "resource_logs", "scope_logs", "log_records"),
}


@cache
def items_of(scenario):
    """Each span or log record with its signal, resource and scope."""
    items = []
    for signal, body, content_type in files_of(scenario):
        request, resources, scopes, leaves = SHAPES[signal]
        message = request.FromString(body) if content_type == PROTOBUF else to_message(json.loads(body))
        for resource in getattr(message, resources):
            for scope in getattr(resource, scopes):
                items += [(signal, resource.resource, scope.scope, leaf) for leaf in getattr(scope, leaves)]
    return items


class Replay:
    """A capture as if another process had made it, under new trace ids."""

    def __init__(self, account, scenario):
        self.account, self.process = account, os.urandom(8).hex()
        self.ids = {item[3].trace_id: os.urandom(16) for item in items_of(scenario)}

    def send(self, items):
        for signal, (request, resources, scopes, leaves) in SHAPES.items():
            message = request()
            for _, resource, scope, leaf in (item for item in items if item[0] == signal):
                holder = getattr(message, resources).add(resource=resource)
                holder.resource.attributes.add(key="process.id").value.string_value = self.process
                copies = getattr(getattr(holder, scopes).add(scope=scope), leaves)
                copies.append(leaf)
                copies[0].trace_id = self.ids[leaf.trace_id]
            if message.ByteSize():
                post(self.account, signal, message.SerializeToString())

    def outcome(self, deliver):
        def totals():
            usage = stats(self.account)
            return counts(self.account) | {
                "attempts": usage["attemptCount"],
                "in": usage["usage"]["inputTokens"],
            }

        before = totals()
        deliver(self.send)
        rounds = [round_of(self.account, id.hex()) for id in self.ids.values()]
        return rounds, {name: total - before[name] for name, total in totals().items()}


def check(account, scenario, deliver):
    whole = Replay(account, scenario).outcome(lambda send: send(items_of(scenario)))
    assert Replay(account, scenario).outcome(deliver) == whole, scenario


@settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(scenario=st.sampled_from(SCENARIOS), data=st.data())
def test_any_split_order_and_repetition(account, scenario, data):
    numbers = range(len(items_of(scenario)))
    repeats = data.draw(st.lists(st.sampled_from(numbers), max_size=4))
    order = data.draw(st.permutations([*numbers, *repeats]))
    cuts = sorted({0, len(order), *data.draw(st.sets(st.sampled_from(range(len(order)))))})

    def deliver(send):
        for start, end in zip(cuts, cuts[1:], strict=False):
            send([items_of(scenario)[number] for number in order[start:end]])

    check(account, scenario, deliver)


def test_spans_that_reach_several_workers_at_once(account):
    shuffler = random.Random(4)
    hard = ("plus-openai", "langgraph/fa", "subagent", "otel-openai-v2/tool", "guardrail", "pydantic-ai/fa")
    for scenario in (scenario for scenario in SCENARIOS if any(word in scenario for word in hard)):
        singles = [[item] for item in items_of(scenario)]
        shuffler.shuffle(singles)
        with ThreadPoolExecutor(3) as pool:
            check(
                account, scenario, lambda send, singles=singles: list(pool.map(send, singles + singles[:3]))
            )
