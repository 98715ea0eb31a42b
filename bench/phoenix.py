"""Arize Phoenix, installed into a scratch folder and bound to loopback, and its side of the reads."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.client import Client, Read, Running, free_port, running
from bench.data import END, RARE, START, Rating
from bench.product import Database

_VERSION = "23.7.0"
# Freezes what start-up allocated, as Roundlog does.
_MAIN = """
import gc, sys, uvicorn
from phoenix.server.main import main
startup = uvicorn.Server.startup
async def frozen(self, *args, **kwargs):
    await startup(self, *args, **kwargs)
    gc.freeze()
uvicorn.Server.startup = frozen
sys.argv = ["phoenix", "serve"]
main()
"""

_SPAN = (
    "id name startTime latencyMs statusCode tokenCountPrompt tokenCountCompletion"
    " costSummary { total { cost } }"
)
_TRACE = f"spans(first: 50) {{ edges {{ node {{ {_SPAN} }} }} }}"
_MONTH = f'timeRange: {{start: "{START.isoformat()}", end: "{END.isoformat()}"}}'


def _project(selection: str) -> str:
    return f'{{ project: getProjectByName(name: "default") {{ {selection} }} }}'


def _spans(condition: str, fields: str = _SPAN) -> str:
    arguments = f'first: 50, sort: {{col: startTime, dir: desc}}, filterCondition: "{condition}"'
    return _project(f"spans({arguments}) {{ edges {{ node {{ {fields} }} }} }}")


def _tokens(parent: Any) -> list[tuple[int, int]]:
    spans = [edge["node"] for edge in parent["spans"]["edges"]]
    return [
        (span["tokenCountPrompt"], span["tokenCountCompletion"]) for span in spans if span["name"] == "llm"
    ]


READS = {
    "newest 50 calls": Read(_spans("span_kind == 'LLM'"), lambda data: _tokens(data["project"])),
    "50 rounds, nested": Read(
        _spans("parent_id is None", f"id startTime latencyMs statusCode trace {{ {_TRACE} }}"),
        lambda data: [sorted(_tokens(edge["node"]["trace"])) for edge in data["project"]["spans"]["edges"]],
    ),
    "one round by id": Read(
        f"query($trace: String!) {{ trace: getTraceByOtelId(traceId: $trace) {{ id startTime"
        f" latencyMs {_TRACE} }} }}",
        lambda data: sorted(_tokens(data["trace"])),
    ),
    "50 thumbs down with their call": Read(
        _spans(
            "annotations['thumbs'].label == 'down'",
            f"{_SPAN} output {{ value }} spanAnnotations {{ id label createdAt }}",
        ),
        lambda data: sorted(_tokens(data["project"])),
    ),
    "cost by model": Read(
        _project(
            f"id topModelsByCost({_MONTH}) {{ name costSummary(projectId: PROJECT, {_MONTH}) {{"
            f" total {{ cost tokens }} }} }}"
        ).replace("PROJECT", '"UHJvamVjdDox"'),
        lambda data: sorted(
            row["costSummary"]["total"]["cost"] for row in data["project"]["topModelsByCost"]
        ),
    ),
    "cost by day": Read(
        _project(
            f"series: traceTokenCostTimeSeries({_MONTH}, timeBinConfig: {{scale: DAY}}) {{ data"
            f" {{ timestamp totalCost }} }}"
        ),
        lambda data: [row["totalCost"] for row in data["project"]["series"]["data"] if row["totalCost"]],
    ),
    "rare substring": Read(
        _spans(f"span_kind == 'LLM' and '{RARE}' in input.value"), lambda data: _tokens(data["project"])
    ),
}


def _install(folder: Path) -> Path:
    python = folder / "bin/python"
    if not (folder / "bin/phoenix").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", f"arize-phoenix[pg]=={_VERSION}"], check=True
        )
    return python


@contextmanager
def serving(peers: Path, database: Database) -> Iterator[Running]:
    python, port = _install(peers / f"phoenix-{_VERSION}"), free_port()
    if not database.sql("SELECT 1 FROM pg_database WHERE datname = 'phoenix'"):
        database.sql("CREATE DATABASE phoenix")
    settings = {
        "HOST": "127.0.0.1",
        "PORT": port,
        "GRPC_PORT": free_port(),
        "SQL_DATABASE_URL": database.url_of("phoenix"),
        "WORKING_DIR": database.folder / "phoenix",
        "TELEMETRY_ENABLED": "false",
        "ALLOW_EXTERNAL_RESOURCES": "false",
        "DISABLE_AGENT_ASSISTANT": "true",
        "DISABLE_MODEL_COST_AUTO_UPDATE": "true",
        "ENABLE_MCP_SERVER": "false",
    }
    environment = os.environ | {f"PHOENIX_{name}": str(value) for name, value in settings.items()}
    with running(
        [python, "-c", _MAIN], port, "/healthz", database.folder / "phoenix.log", env=environment
    ) as server:
        yield server


def send_ratings(client: Client, ratings: Sequence[Rating]) -> None:
    for first in range(0, len(ratings), 200):
        data = [
            {
                "span_id": rating.span_id,
                "name": "thumbs",
                "annotator_kind": "HUMAN",
                "result": {"label": rating.label},
            }
            for rating in ratings[first : first + 200]
        ]
        client.post("/v1/span_annotations?sync=true", json.dumps({"data": data}).encode())
