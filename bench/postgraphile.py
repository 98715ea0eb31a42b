"""PostGraphile on Roundlog's own tables, in production mode, asked for the same fields."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.client import Read, Running, free_port, running
from bench.product import Database

_PACKAGE = "postgraphile@5.3.0"
# The tables have no foreign keys, and PostGraphile does not recognise their partial indexes.
_LINKS = {
    "call": "(account_id, group_id) references round (account_id, id)|@foreignFieldName calls",
    "attempt": "(account_id, call_id) references call (account_id, id)|@foreignFieldName attempts",
    "tool_run": "(account_id, round_id) references round (account_id, id)|@foreignFieldName toolRuns",
    "feedback": "(account_id, rated_call_id) references call (account_id, id)|@fieldName aiAction",
}
_CONFIG = """
import { PostGraphileAmberPreset } from "postgraphile/presets/amber";
export default { extends: [PostGraphileAmberPreset], disablePlugins: ["PgIndexBehaviorsPlugin"] };
"""

_USAGE = "inputTokens outputTokens costUsd"
_CALL = f"rowId startedAt durationMs status model {_USAGE}"
_ROUND = f"""rowId startedAt durationMs status {_USAGE}
    calls(orderBy: STARTED_AT_ASC) {{ nodes {{
        {_CALL} attempts {{ nodes {{ number durationMs status model {_USAGE} }} }} }} }}
    toolRuns(orderBy: STARTED_AT_ASC) {{ nodes {{ rowId startedAt durationMs status toolName }} }}"""


def _tokens(calls: Sequence[Any]) -> list[tuple[int, int]]:
    return [(int(call["inputTokens"]), int(call["outputTokens"])) for call in calls]


def _page(name: str, time: str, condition: str, fields: str) -> str:
    arguments = f"first: 50, orderBy: [{time}_DESC, ROW_ID_DESC], condition: {{accountId: 1 {condition}}}"
    return f"{{ page: {name}({arguments}) {{ nodes {{ {fields} }} }} }}"


READS = {
    "newest 50 calls": Read(
        _page("allCalls", "STARTED_AT", "internal: false", _CALL), lambda data: _tokens(data["page"]["nodes"])
    ),
    "50 rounds, nested": Read(
        _page("allRounds", "STARTED_AT", "", _ROUND),
        lambda data: [sorted(_tokens(round["calls"]["nodes"])) for round in data["page"]["nodes"]],
    ),
    "one round by id": Read(
        f"query($trace: String!) {{ round: roundByAccountIdAndRowId(accountId: 1, rowId:"
        f" $trace) {{ {_ROUND} }} }}",
        lambda data: sorted(_tokens(data["round"]["calls"]["nodes"])),
    ),
    "50 thumbs down with their call": Read(
        _page(
            "allFeedbacks",
            "CREATED_AT",
            'rating: "DOWN"',
            f"rowId createdAt rating aiAction {{ {_CALL} output }}",
        ),
        lambda data: sorted(_tokens([node["aiAction"] for node in data["page"]["nodes"]])),
    ),
}


@contextmanager
def serving(peers: Path, database: Database) -> Iterator[Running]:
    folder, port = peers / _PACKAGE, free_port()  # by version, so that an older install is not reused
    program = folder / "node_modules/.bin/postgraphile"
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, _PACKAGE], check=True)
    (folder / "graphile.config.mjs").write_text(_CONFIG)
    for table, link in _LINKS.items():
        database.sql(f"COMMENT ON TABLE {table} IS '@foreignKey {link}'")
    command = [
        program,
        "--connection",
        database.url,
        "--schema",
        "public",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    environment = os.environ | {"NODE_ENV": "production", "GRAPHILE_ENV": "production"}
    with running(
        command, port, "/graphql", database.folder / "postgraphile.log", env=environment, cwd=folder
    ) as server:
        yield server
