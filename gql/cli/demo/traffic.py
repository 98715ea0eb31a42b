"""One day of a shop assistant as native records. The date is the seed."""

import tomllib
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from random import Random
from typing import Any

Record = dict[str, Any]

_SCRIPT = tomllib.loads(Path(__file__).with_name("script.toml").read_text("utf-8"))
_FALLBACK = ("anthropic", "claude-sonnet-4-5")
_WRITERS = {
    ("openai", "gpt-4o"): 0.2,
    ("openai", "gpt-4o-mini"): 0.4,
    _FALLBACK: 0.12,
}  # chance of thumbs down
_OUTAGES = [(503, "Service unavailable"), (429, "Rate limit reached"), (None, "Request timed out")]
_TOOL_FAILURES = [
    ("TIMEOUT", 5.0, "No answer within 5 s"),
    ("REJECTED", 0.3, "The API answered 502"),
    ("NOT_SENT", 0.01, "Connection refused"),
    ("OTHER", 0.4, "The response was no JSON"),
]
_JOBS = [
    ("Refund {order}", "WEBHOOK", "Prepare the refund"),
    ("Nightly stock report", "SCHEDULE", "Compare the warehouses"),
    ("Chase the carrier about {order}", "MANUAL", "Write to the carrier"),
]


class Day:
    """On the `opening` day, the first rating is the thumbs down `f-1` that the ready triage query names."""

    def __init__(self, day: date, *, opening: bool) -> None:
        self._day = day
        self._opening = opening
        self._random = Random(day.toordinal())
        self._clock = self._midnight = datetime.combine(day, time(), UTC)
        self._records: list[Record] = []

    @staticmethod
    def marker(day: date) -> str:
        """The id of a violation that each day has."""
        return f"x-{day:%y%m%d}-0"

    def records(self) -> list[Record]:
        for number in range(self._random.randint(2, 5)):
            self._violation(number)
        for _ in range(self._random.randint(25, 40)):
            self._conversation()
        for name, trigger, step in [*_JOBS, _JOBS[0]]:
            self._job(name, trigger, step)
        return self._records

    def _id(self, prefix: str) -> str:
        return f"{prefix}-{self._day:%y%m%d}-{self._random.getrandbits(32):08x}"

    def _add(self, type: str, **fields: Any) -> Record:
        self._records.append({"type": type, "id": self._id(type[0]), **fields})
        return self._records[-1]

    def _begin(self) -> datetime:
        self._clock = self._midnight + timedelta(seconds=round(self._random.triangular(5, 23, 18) * 3600))
        return self._clock

    def _spend(self, seconds: float) -> Record:
        start = self._clock
        self._clock += timedelta(milliseconds=round(seconds * 1000 * self._random.lognormvariate(0, 0.3)))
        return {"startedAt": start, "endedAt": self._clock}

    def _call(self, model: tuple[str, str], written: int, **fields: Any) -> Record:
        """Tries the model, the same again, and then the fallback."""
        attempts, failing = [], 0.35 if self._day.day % 11 == 0 else 0.04
        for provider, name in (model, model, _FALLBACK):
            attempt: Record = {"provider": provider, "model": name}
            if self._random.random() >= failing:
                read = self._random.randint(600, 2400)
                usage = {
                    "inputTokens": read,
                    "outputTokens": written,
                    "cacheReadTokens": 1024 * (read // 1300),
                }
                attempts.append(
                    attempt | self._spend(0.3 + written / 70) | {"status": "SUCCEEDED", "usage": usage}
                )
                break
            status, error = self._random.choice(_OUTAGES)
            failure = {"status": "FAILED", "httpStatus": status, "errorText": error}
            attempts.append(attempt | self._spend(0.5 if status else 15) | failure)
            failing = 0.7 if len(attempts) == 1 else 0.25
        if attempts[-1]["status"] == "FAILED":
            fields.pop("output", None)
        return self._add("call", attempts=attempts, **fields)

    def _tool(self, tool: Record, words: Record, **links: str) -> bool:
        """Whether it succeeded, at once or when tried again."""
        request = {
            "method": tool["method"],
            "url": f"https://{tool['toolkit']}.example.com/v2/{tool['path'].format(**words)}?lang=de",
            "headers": {"Accept": "application/json", "Authorization": "Bearer made-up-demo-secret"},
            "body": {"order": words["order"]} if tool["method"] == "POST" else None,
        }
        run = {
            "toolName": tool["name"],
            "toolkit": tool["toolkit"],
            "invocationId": self._id("i"),
            "request": request,
        }
        for attempt in (1, 2):
            if self._random.random() >= tool["failing"] * attempt**2:
                body = {**words, "customer": {"name": "Demo Customer", "email": "customer@example.com"}}
                response = {"status": 200, "headers": {"Content-Type": "application/json"}, "body": body}
                outcome = {"status": "SUCCEEDED", "response": response, **self._spend(0.25)}
                self._add("toolRun", attempt=attempt, **run, **links, **outcome)
                return True
            kind, seconds, error = self._random.choices(_TOOL_FAILURES, [4, 4, 2, 1])[0]
            outcome = {"status": "FAILED", "failureKind": kind, "errorText": error, **self._spend(seconds)}
            if kind == "REJECTED":
                outcome["response"] = {"status": 502, "body": {"error": "upstream unavailable"}}
            self._add("toolRun", attempt=attempt, **run, **links, **outcome)
        return False

    def _words(self, language: int) -> Record:
        return {
            "order": f"A-{self._random.randint(1000, 9999)}",
            "city": self._random.choice(_SCRIPT["cities"]),
            "product": self._random.choice(_SCRIPT["products"])[language],
        }

    def _conversation(self) -> None:
        language = int(self._random.random() < 0.35)
        visitor = {
            "conversationId": self._id("conv"),
            "visitorId": f"v-{self._random.randint(1, 600)}",
            "widgetId": self._random.choice(["shop", "shop", "help-centre"]),
        }
        self._begin()
        for topic in self._random.choices(
            _SCRIPT["topic"], [topic["weight"] for topic in _SCRIPT["topic"]], k=self._random.randint(1, 3)
        ):
            self._round(topic, language, visitor)
            self._spend(40)

    def _round(self, topic: Record, language: int, visitor: Record) -> None:
        words, writer = self._words(language), self._random.choices(list(_WRITERS), [5, 4, 1])[0]
        message, answer = (topic[part][language].format(**words) for part in ("message", "answer"))
        round = self._add("round", startedAt=self._clock, visitorMessage=message, **visitor)
        link, tools = {"roundId": round["id"]}, []
        self._call(("openai", "gpt-4o-mini"), 2, internal=True, agent="safety-check", **link)
        if tool := topic.get("tool"):
            self._call(writer, self._random.randint(15, 40), purpose="TOOL_USE", input=message, **link)
            if agent := topic.get("sub_agent"):
                self._call(("self-hosted", "shop-search-8b"), 120, purpose="SUB_AGENT", agent=agent, **link)
            tools = [tool["name"]]
            if not self._tool(tool, words, **link):
                answer = _SCRIPT["unavailable"][language]
        written = self._random.randint(30, 220)
        call = self._call(
            writer, written, purpose="ANSWER", input=message, output=answer, toolNames=tools, **link
        )
        last = call["attempts"][-1]
        round |= {"endedAt": self._clock, "status": last["status"], "answer": call.get("output")}
        if "output" in call and (self._opening or self._random.random() < 0.25):
            rating = self._add(
                "feedback", rating="UP", createdAt=self._spend(20)["endedAt"], callId=call["id"]
            )
            rating["visitorId"] = visitor["visitorId"]
            if answer in _SCRIPT["unavailable"]:
                rating |= {"rating": "DOWN", "reason": "no_answer"}
            elif self._opening or self._random.random() < _WRITERS[last["provider"], last["model"]]:
                reason = self._random.choice(["incomplete", "wrong", "unhelpful"])
                rating |= {"rating": "DOWN", "reason": reason, "comment": topic["complaint"][language]}
            if self._opening:
                rating["id"], self._opening = "f-1", False

    def _job(self, name: str, trigger: str, step: str) -> None:
        words, created = self._words(1), self._begin()
        job = self._add("job", name=name.format(**words), trigger=trigger, createdAt=created)
        job["owner"] = self._random.choice(["support", "support", "logistics"])
        link = {"jobId": job["id"]}
        self._add(
            "jobEvent", name="job.started", occurredAt=created, data={"trigger": trigger.lower()}, **link
        )
        found = self._tool(_SCRIPT["topic"][trigger == "MANUAL"]["tool"], words, **link)
        self._call(("openai", "gpt-4o"), 300, purpose="OTHER", agent="back-office", **link)
        status = (
            self._random.choices(["SUCCEEDED", "RUNNING", "CANCELLED"], [20, 1, 1])[0] if found else "FAILED"
        )
        made = self._add("jobStep", name=step, startedAt=created, **link)
        if found and trigger == "WEBHOOK":
            summary = f"Refund {self._random.randint(9, 240)}.90 EUR to the original card"
            approval = self._add(
                "jobApproval", stepId=made["id"], summary=summary, requestedAt=self._clock, **link
            )
            self._add(
                "jobEvent",
                name="approval.requested",
                occurredAt=self._clock,
                data={"channel": "email"},
                **link,
            )
            if self._random.random() < 0.2:
                status, job["waitingOn"], approval["status"] = "WAITING", "Approval of the refund", "PENDING"
            else:
                decision = "REJECTED" if status == "CANCELLED" else "APPROVED"
                approval |= {
                    "status": decision,
                    "approver": "support lead",
                    "decidedAt": self._spend(600)["endedAt"],
                }
            approval["updatedAt"] = self._clock
        for part in (job, made):
            ended = None if status in ("RUNNING", "WAITING") else self._clock
            part |= {"status": status, "updatedAt": self._clock, "endedAt": ended}
        job["errorText"] = None if found else "The order could not be read"

    def _violation(self, number: int) -> None:
        blocked, language = self._random.choice(_SCRIPT["blocked"]), self._random.randint(0, 1)
        self._add(
            "violation",
            id=f"{self.marker(self._day)[:-1]}{number}",
            occurredAt=self._begin(),
            message=blocked["message"][language],
            reasons=blocked["reasons"],
            reply=_SCRIPT["refusal"][language],
            policyVersion="7" if self._day.day < 15 else "8",
        )
