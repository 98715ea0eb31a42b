"""A shop assistant that answers one message, and whose visitor gives the answer a thumbs down.

It knows of Roundlog only through OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS.
"""

import os
from contextlib import ExitStack
from datetime import UTC, datetime
from uuid import uuid4

import httpx2
from openai import AsyncOpenAI
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.util.re import parse_env_headers
from pydantic_ai import Agent
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from scripted_model import scripted_model

ORDERS = {"A-1042": {"status": "shipped", "city": "Cologne", "arrives": "Thursday"}}
MESSAGE = "Where is my order A-1042?"


def get_order(order_id: str) -> dict[str, str]:
    """Looks up an order."""
    return ORDERS.get(order_id, {"status": "unknown"})


def answer(client: AsyncOpenAI, message: str, visitor_id: str, conversation_id: str) -> tuple[str, str]:
    """The answer and its round's id, which is the trace's id. A chat widget would get both."""
    provider = OpenAIProvider(openai_client=client)
    models = [OpenAIChatModel(name, provider=provider) for name in ("gpt-4o", "gpt-4o-mini")]
    agent = Agent(
        FallbackModel(*models),
        name="support",
        instructions="You are a shop's support assistant. Be brief.",
        tools=[get_order],
    )
    attributes = {"user.id": visitor_id, "session.id": conversation_id}
    with trace.get_tracer("shop").start_as_current_span("handle_message", attributes=attributes) as span:
        round_id = trace.format_trace_id(span.get_span_context().trace_id)
        return agent.run_sync(message).output, round_id


def thumbs_down(round_id: str, visitor_id: str) -> str:
    """Returns the rating's GraphQL id. The rating may reach Roundlog before the trace does."""
    rating = {
        "type": "feedback",
        "id": f"rating-{round_id}",
        "roundId": round_id,
        "visitorId": visitor_id,
        "rating": "DOWN",
        "reason": "incomplete",
        "comment": "I wanted the tracking number.",
        "createdAt": datetime.now(UTC).isoformat(),
    }
    httpx2.post(
        os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"].rstrip("/") + "/v1/records",
        headers=parse_env_headers(os.environ["OTEL_EXPORTER_OTLP_HEADERS"], liberal=True),
        json={"records": [rating]},
    ).raise_for_status()
    return f"feedback:{rating['id']}"


def main() -> None:
    for name in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS"):
        if not os.environ.get(name):
            raise SystemExit(f"Set {name}; see the README beside this file.")
    tracing = TracerProvider()  # sends what is left when the program ends
    tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(tracing)
    Agent.instrument_all()

    with ExitStack() as stack:
        # The SDK's own retries would be invisible in the trace, so the fallback takes their place.
        if os.environ.get("OPENAI_API_KEY"):
            client = AsyncOpenAI(max_retries=0)
        else:
            base_url = stack.enter_context(scripted_model())
            client = AsyncOpenAI(max_retries=0, base_url=base_url, api_key="none")
        text, round_id = answer(client, MESSAGE, "visitor-1", str(uuid4()))
    print(f"Visitor:   {MESSAGE}")
    print(f"Assistant: {text}")
    print(f"Rating:    {thumbs_down(round_id, 'visitor-1')}")


if __name__ == "__main__":
    main()
