"""Strands Agents: the GenAI conventions, with a tool's arguments and result in span events."""

from roundlog.db.ingest.otlp.dialects import genai
from roundlog.db.ingest.otlp.dialects.reading import Reading
from roundlog.db.ingest.otlp.facts import Kind
from roundlog.db.ingest.otlp.signals import Span
from roundlog.db.ingest.otlp.values import mappings, parsed

SYSTEM = "strands-agents"


def read(span: Span) -> Reading:
    reading = genai.read(span)
    reading.provider = None  # it names itself there
    if reading.kind is Kind.TOOL:
        reading.failed = span.attributes.get("gen_ai.tool.status") == "error"
        for event, fields in span.events:
            if event == "gen_ai.tool.message":
                reading.arguments = fields.get("content")
            elif event == "gen_ai.choice":
                reading.result = fields.get("message")
        match mappings(parsed(reading.result)):
            case [{"text": result}] | [{"json": result}]:
                reading.result = result
    return reading
