"""One JSON object a line on standard error, with no customer's text in it."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import msgspec

from ...db.redaction.credentials import scrub

_MAX_CAUSES = 5


def _describe(error: BaseException) -> list[dict[str, Any]]:
    """Where it was raised, but not its message: that may quote a record."""
    chain: list[dict[str, Any]] = []
    cause: BaseException | None = error
    while cause and len(chain) < _MAX_CAUSES:
        frames = traceback.walk_tb(cause.__traceback__)
        stack = [f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames]
        chain.append(
            {"type": type(cause).__name__, "sqlstate": getattr(cause, "sqlstate", None), "stack": stack}
        )
        cause = cause.__cause__ or cause.__context__
    return chain


def _content(record: logging.LogRecord) -> dict[str, Any]:
    if record.name == "roundlog":
        return {"message": record.getMessage(), **getattr(record, "fields", {})}
    # Another library's arguments, and the lines after its first, may be anything that it was handling.
    first_line = str(record.msg).partition("\n")[0]
    return {"message": scrub(first_line), "logger": record.name}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            **_content(record),
        }
        if record.exc_info and record.exc_info[1]:
            entry["error"] = _describe(record.exc_info[1])
        return msgspec.json.encode(entry).decode()


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    # Other libraries stay at this level, since Tortoise's debug lines hold values.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("roundlog").setLevel(level.upper())
    logging.captureWarnings(True)
    # Every request logs a line. As the Logging HOWTO advises, do not collect what no line shows.
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
