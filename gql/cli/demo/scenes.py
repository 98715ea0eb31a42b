"""What conversations and jobs share: a clock, model calls and tool runs, as native records."""

import tomllib
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from random import Random
from typing import Any

from .story import BROKEN_TOOL, RELEASE, Story

Record = dict[str, Any]
Model = tuple[str, str]  # provider and name

SCRIPT = tomllib.loads(Path(__file__).with_name("script.toml").read_text("utf-8"))
GERMAN, ENGLISH = 0, 1  # the places in the script's pairs
LARGE: Model = ("openai", "gpt-4o")
SMALL: Model = ("openai", "gpt-4o-mini")
FALLBACK: Model = ("anthropic", "claude-sonnet-4-5")

_OUTAGES = [(503, "Service unavailable"), (429, "Rate limit reached"), (None, "Request timed out")]
_TOOL_FAILURES = [
    ("TIMEOUT", 5.0, "No answer within 5 s"),
    ("REJECTED", 0.3, "The API answered 502"),
    ("NOT_SENT", 0.01, "Connection refused"),
    ("OTHER", 0.4, "The response was no JSON"),
]
_JSON = {"Content-Type": "application/json"}


class Scene:
    """Things that happen one after another. The same day and name give the same records."""

    def __init__(self, story: Story, day: date, name: str) -> None:
        self.story = story
        self.day = day
        self.random = Random(f"{day} {name}")
        self.records: list[Record] = []
        hours = self.random.triangular(0, 23, 17)
        self.clock = datetime.combine(day, time(), UTC) + timedelta(seconds=round(hours * 3600))
        self.release = story.release_at(self.clock)

    def new_id(self, prefix: str) -> str:
        return f"{prefix}-{self.day:%y%m%d}-{self.random.getrandbits(32):08x}"

    def add(self, type: str, **fields: Any) -> Record:
        self.records.append({"type": type, "id": self.new_id(type[0]), **fields})
        return self.records[-1]

    def happens(self, chance: float) -> bool:
        return self.random.random() < chance

    def spend(self, seconds: float) -> Record:
        start = self.clock
        self.clock += timedelta(milliseconds=round(seconds * 1000 * self.random.lognormvariate(0, 0.3)))
        return {"startedAt": start, "endedAt": self.clock}

    def words(self, language: int) -> Record:
        return {
            "order": f"A-{self.random.randint(1000, 9999)}",
            "city": self.random.choice(SCRIPT["cities"]),
            "product": self.random.choice(SCRIPT["products"])[language],
        }

    def call(self, model: Model, written: int, context: int = 0, **fields: Any) -> Record:
        """Tries the model, the same again, and then the fallback. `context` is more tokens to read."""
        is_providers_bad_day = self.day.day % 11 == 0
        first_risk = 0.35 if is_providers_bad_day else 0.04
        finish_reason = "TOOL_USE" if fields.get("purpose") == "TOOL_USE" else "STOP"
        attempts: list[Record] = []
        for (provider, name), risk in ((model, first_risk), (model, 0.7), (FALLBACK, 0.25)):
            attempt: Record = {"provider": provider, "model": name}
            if self.happens(risk):
                attempts.append(attempt | self._model_failure())
                continue
            attempts.append(attempt | self._model_success(written, context) | {"finishReason": finish_reason})
            return self.add("call", attempts=attempts, **fields)
        fields.pop("output", None)
        return self.add("call", attempts=attempts, **fields)

    def _model_success(self, written: int, context: int) -> Record:
        read = self.random.randint(600, 2400)
        cached = 1024 if read >= 1300 else 0
        usage = {"inputTokens": read + context, "outputTokens": written, "cacheReadTokens": cached}
        return {"status": "SUCCEEDED", "usage": usage, **self.spend(0.3 + written / 70)}

    def _model_failure(self) -> Record:
        status, error = self.random.choice(_OUTAGES)
        seconds = 0.5 if status else 15
        return {"status": "FAILED", "httpStatus": status, "errorText": error, **self.spend(seconds)}

    def use_tool(self, tool: Record, words: Record, **links: str) -> bool:
        """Whether it succeeded, at once or when tried again."""
        is_broken = tool["name"] == BROKEN_TOOL and self.release == RELEASE and self.happens(0.85)
        request: Record = {
            "method": tool["method"],
            "url": f"https://{tool['toolkit']}.example.com/v2/{tool['path'].format(**words)}?lang=de",
            "headers": {"Accept": "application/json", "Authorization": "Bearer made-up-demo-secret"},
        }
        if tool["method"] == "POST":
            request["body"] = {"order": words["order"], "reason": "" if is_broken else "too_small"}
        run = {"toolName": tool["name"], "toolkit": tool["toolkit"], "request": request, **links}
        run["invocationId"] = self.new_id("i")
        for attempt in (1, 2):
            if is_broken:
                outcome = self._rejection()
            elif self.happens(tool["failing"] * attempt**2):
                outcome = self._tool_failure()
            else:
                outcome = self._tool_success(words)
            self.add("toolRun", attempt=attempt, **run, **outcome)
            if outcome["status"] == "SUCCEEDED":
                return True
        return False

    def _tool_success(self, words: Record) -> Record:
        body = {**words, "customer": {"name": "Demo Customer", "email": "customer@example.com"}}
        response = {"status": 200, "headers": _JSON, "body": body}
        return {"status": "SUCCEEDED", "response": response, **self.spend(0.25)}

    def _tool_failure(self) -> Record:
        [(kind, seconds, error)] = self.random.choices(_TOOL_FAILURES, [4, 4, 2, 1])
        outcome = {"status": "FAILED", "failureKind": kind, "errorText": error, **self.spend(seconds)}
        if kind == "REJECTED":
            outcome["response"] = {"status": 502, "body": {"error": "upstream unavailable"}}
        return outcome

    def _rejection(self) -> Record:
        response = {"status": 422, "headers": _JSON, "body": {"error": "reason must not be empty"}}
        outcome = {"status": "FAILED", "failureKind": "REJECTED", "errorText": "The API answered 422"}
        return {**outcome, "response": response, **self.spend(0.15)}
