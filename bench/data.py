"""Seeded traffic in OpenInference's attributes. A round is a root, two or three model spans and a tool."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

ROUNDS_A_BATCH = 100
SPANS_A_BATCH = 450
DAYS = 30
END = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
START = END - timedelta(days=DAYS)
RARE = "tremolandis"  # in one visitor message of every 2,000
MODELS = [("openai", "gpt-4o")] * 6 + [("openai", "gpt-4o-mini")] * 3 + [("anthropic", "claude-sonnet-4-5")]
TOOLS = ["get_order"] * 12 + ["track_parcel"] * 5 + ["check_stock"] * 2 + ["create_return"]

_MARGIN = timedelta(seconds=15)  # longer than a round
_ONSETS = [*"bcdfghklmnnprrssttvw", "st", "tr", "ch", "sh", "br", "pl", "gr", "th"]
_VOWELS = [*"aaeeeiioou", "ou", "ea", "ie", "ä", "ü"]
_CODAS = ["", "", "", *"nnrrstlmd", "nd", "ng", "st", "ck"]


@dataclass
class Rating:
    trace_id: str
    span_id: str  # of the answer
    label: str
    at: datetime


class Traffic:
    """Words follow Zipf's law over a vocabulary of 30,000, as in natural text."""

    def __init__(self, seed: int, message_size: int = 1000, answer_size: int = 400) -> None:
        self._message_size, self._answer_size = message_size, answer_size
        random = self._random = Random(seed)

        def word(rank: int) -> str:
            syllables = 1 if rank < 100 else random.randint(1, 3)
            return "".join(
                random.choice(part) for _ in range(syllables) for part in (_ONSETS, _VOWELS, _CODAS)
            )

        self.words = [word(rank) for rank in range(30_000)]
        weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self._sentences = [
            " ".join(random.choices(self.words, cum_weights=weights, k=12)).capitalize() + "."
            for _ in range(100_000)
        ]
        self.ratings: list[Rating] = []
        self.trace_ids: list[str] = []
        self._count = 0
        self._request = ExportTraceServiceRequest()
        resource = self._request.resource_spans.add()
        resource.resource.attributes.add(key="service.name").value.string_value = "bench"
        resource.scope_spans.add()

    def text(self, size: int) -> str:
        return " ".join(self._random.choices(self._sentences, k=size // 45 + 1))[:size]

    def _span(
        self, place: int, ids: tuple[bytes, bytes], times: tuple[int, int], values: dict[str, Any]
    ) -> Any:
        """Fills the request's span at that place. Each place keeps its shape, so only values are set."""
        spans = self._request.resource_spans[0].scope_spans[0].spans
        if place == len(spans):
            span = spans.add(name=values["openinference.span.kind"].lower())
            for key in values:
                span.attributes.add(key=key)
        span = spans[place]
        span.trace_id, span.parent_span_id = ids
        span.span_id = self._random.randbytes(8)
        span.start_time_unix_nano, span.end_time_unix_nano = times
        span.status.code = span.status.STATUS_CODE_OK
        for attribute, value in zip(span.attributes, values.values(), strict=True):
            setattr(attribute.value, "int_value" if isinstance(value, int) else "string_value", value)
        return span

    def _round(self, place: int, start: datetime, requests: int) -> None:
        random, number = self._random, self._count
        self._count += 1
        trace_id, clock = random.randbytes(16), int(start.timestamp() * 1e6) * 1000
        message = self.text(self._message_size) + (f" {RARE}" if number % 2000 == 1000 else "")
        outputs = [self.text(self._answer_size) for _ in range(requests)]
        steps = list(accumulate([clock, *(random.randint(200, 3000) * 10**6 for _ in range(requests + 1))]))
        root = {
            "openinference.span.kind": "CHAIN",
            "input.value": message,
            "output.value": outputs[-1],
            "session.id": f"conversation-{trace_id.hex()[:4]}-{number // 3}",
            "user.id": f"visitor-{random.randrange(50_000)}",
        }
        ids = trace_id, self._span(place, (trace_id, b""), (clock, steps[-1]), root).span_id
        tool = {
            "openinference.span.kind": "TOOL",
            "tool.name": random.choice(TOOLS),
            "input.value": json.dumps({"order": f"A-{number}"}),
            "output.value": json.dumps({"order": f"A-{number}", "state": "shipped", "note": self.text(100)}),
        }
        span = self._span(place + 1, ids, (steps[1], steps[2]), tool)
        if random.random() < 0.03:
            span.status.code = span.status.STATUS_CODE_ERROR
        provider, model = random.choice(MODELS)
        for index, output in enumerate(outputs):
            step = index + bool(index)
            request = {
                "openinference.span.kind": "LLM",
                "llm.provider": provider,
                "llm.model_name": model,
                "llm.token_count.prompt": random.randint(300, 2000),
                "llm.token_count.completion": random.randint(20, 300),
                "llm.input_messages.0.message.role": "user",
                "llm.input_messages.0.message.content": message,
                "llm.output_messages.0.message.role": "assistant",
                "llm.output_messages.0.message.content": output,
                "input.value": message,
            }
            span = self._span(place + 2 + index, ids, (steps[step], steps[step + 1]), request)
        self.trace_ids.append(trace_id.hex())
        if random.random() < 0.1:
            self.ratings.append(
                Rating(trace_id.hex(), span.span_id.hex(), random.choice(["up", "down"]), start)
            )

    def batches(self, rounds: int, start: datetime = START, end: datetime = END) -> Iterator[bytes]:
        """Protobuf requests, with the rounds spread evenly over the period, oldest first."""
        gap = (end - start - timedelta(minutes=1)) / rounds
        for first in range(0, rounds, ROUNDS_A_BATCH):
            place = 0
            for number in range(first, first + ROUNDS_A_BATCH):
                moment = start + gap * number
                if (moment + _MARGIN).day != moment.day:  # Phoenix books a whole trace on its first day
                    moment -= _MARGIN
                self._round(place, moment, 2 + number % 2)
                place += 4 + number % 2
            body = self._request.SerializeToString()
            self._request = ExportTraceServiceRequest.FromString(body)  # a message never frees old values
            yield body
