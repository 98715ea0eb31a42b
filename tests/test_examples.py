"""Every operation of examples/questions and examples/screens, against the demo's data."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.clients.tools import EXAMPLES, running_demo

# For each list: a filter, and what is true of every row that passes it.
LISTS = {
    "feedback": ({"rating": "DOWN"}, lambda row: row["rating"] == "DOWN" and row["aiAction"]["output"]),
    "ai-action": ({"toolNames": ["get_order"]}, lambda row: "get_order" in row["toolNames"]),
    "round": ({"retried": True}, lambda row: row["attemptCount"] > row["callCount"]),
    "tool-run": ({"failureKinds": ["REJECTED"]}, lambda row: row["httpStatus"] == 502),
    "agent-job": ({"triggers": ["SCHEDULE"]}, lambda row: row["trigger"] == "SCHEDULE"),
    "violation": ({"reasons": ["prompt_injection"]}, lambda row: "prompt_injection" in row["reasons"]),
}


@pytest.fixture(scope="module")
def demo(session_folder):
    with running_demo(session_folder) as demo:
        yield demo


def operation(name):
    [path] = EXAMPLES.glob(f"{name}.graphql")
    return path.read_text("utf-8")


def question(demo, number):
    return demo.query(operation(f"questions/{number}-*"))


def screen(demo, name, role="member", **variables):
    return demo.query(operation(f"screens/{name}"), role, **variables)


def rows(demo, name, **variables):
    [page] = screen(demo, f"{name}-list", withMenus=False, **variables).values()
    return [edge["node"] for edge in page["edges"]]


def details(demo, name, role="member", **variables):
    """Opens the first row that passes the list's filter."""
    row = rows(demo, name, filter=variables.pop("filter", LISTS[name][0]), first=1)[0]
    [record] = screen(demo, f"{name}-details", role, id=row["id"], **variables).values()
    assert record["id"] == row["id"]
    return record


def cost(*things):
    return sum(Decimal(thing["usage"]["estimatedCostUsd"] or 0) for thing in things)


def count(demo, name, filter="{}"):
    return demo.query(f"{{ {name}(filter: {filter}) {{ totalCount }} }}")[name]["totalCount"]


def test_no_file_is_left_out_here():
    screens = {f"{name}-{kind}" for name in LISTS for kind in ("list", "details")}
    screens |= {"overview", "triage-one", "triage-many"}
    assert {path.stem for path in EXAMPLES.glob("screens/*.graphql")} == screens
    assert sorted(path.name[0] for path in EXAMPLES.glob("questions/*.graphql")) == list("123456789")


def test_disliked_answers(demo):
    page = question(demo, 1)["feedbacks"]
    assert len(page["nodes"]) == 10 < page["totalCount"] < count(demo, "feedbacks")
    assert all(row["reason"] and row["aiAction"]["output"] for row in page["nodes"])


def test_slow_rounds(demo):
    rounds = question(demo, 2)["rounds"]["nodes"]
    durations = [round["durationMs"] for round in rounds]
    assert len(rounds) == 5
    assert durations == sorted(durations, reverse=True)
    for round in rounds:
        attempts = [attempt for call in round["calls"] for attempt in call["attempts"]]
        assert any(attempt["errorText"] for attempt in attempts)
        assert cost(round) == cost(*attempts)


def test_failed_tool_runs(demo):
    runs = question(demo, 3)["toolRuns"]["nodes"]
    assert len(runs) == 10
    for run in runs:
        assert run["errorText"]
        assert {"name": "Authorization", "value": "[redacted]"} in run["request"]["headers"]
        assert bool(run["response"]) == (run["failureKind"] == "REJECTED")


def test_waiting_jobs(demo):
    data = question(demo, 4)
    waiting = {row["key"]: row["count"] for row in data["byStatus"]}["WAITING"]
    assert len(data["agentJobs"]["nodes"]) == min(waiting, 5)
    for job in data["agentJobs"]["nodes"]:
        assert job["waitingOn"]
        assert [approval["status"] for approval in job["approvals"]["nodes"]] == ["PENDING"]


def test_blocked_messages(demo):
    data = question(demo, 5)
    assert len(data["violations"]["nodes"]) == 10
    for row in data["violations"]["nodes"]:
        assert row["message"]
        assert {reason["value"] for reason in data["reasons"]} >= set(row["reasons"]) != set()


def test_triage(demo):
    payload = question(demo, 6)["feedbackTriage"]
    assert payload["userErrors"] == []
    assert payload["feedback"]["triageState"] == "IN_REVIEW"
    assert payload["feedback"]["triageHistory"][-1]["changedBy"] == "demo admin"


def test_cost_by_model(demo):
    stats = question(demo, 7)["usageStats"]
    assert len({row["start"] for row in stats}) >= 30
    assert {"gpt-4o", "claude-sonnet-4-5"} <= {row["key"] for row in stats}
    assert cost(*stats) == cost(*screen(demo, "overview", period={})["usage"]) > 0


def test_unreliable_tools(demo):
    stats = question(demo, 8)["toolStats"]
    assert sum(row["runCount"] for row in stats) == count(demo, "toolRuns")
    assert max(stats, key=lambda row: row["failedShare"])["key"] == "track_parcel"


def test_thumbs_down_by_model(demo):
    stats = {row["key"]: row for row in question(demo, 9)["feedbackStats"]}
    assert sum(row["downCount"] for row in stats.values()) == count(demo, "feedbacks", "{rating: DOWN}")
    assert stats["gpt-4o-mini"]["downShare"] > stats["gpt-4o"]["downShare"]


@pytest.mark.parametrize("name", LISTS)
def test_a_member_filters_and_pages_a_list(demo, name):
    filter, passes = LISTS[name]

    page, *menus = screen(demo, f"{name}-list", filter=filter, first=3).values()
    later = rows(demo, name, filter=filter, first=3, after=page["pageInfo"]["endCursor"])

    both = [edge["node"] for edge in page["edges"]] + later
    assert both == rows(demo, name, filter=filter, first=6)
    assert len(both) == 6 < page["totalCount"]
    assert all(map(passes, both))
    assert menus and all(menus)


def test_feedback_details(demo):
    assert details(demo, "feedback")["aiAction"]["input"]
    rating = details(demo, "feedback", "admin", admin=True)
    assert rating["round"]["answer"] == rating["aiAction"]["output"]


def test_ai_action_details(demo):
    assert details(demo, "ai-action")["toolNames"] == ["get_order"]
    action = details(demo, "ai-action", "admin", admin=True)
    assert len(action["attempts"]) == action["attemptCount"]
    assert cost(*action["attempts"]) == cost(action)


def test_round_details(demo):
    round = details(demo, "round", "admin")
    assert len(round["calls"]) == round["callCount"]
    assert sum(len(call["attempts"]) for call in round["calls"]) == round["attemptCount"]
    assert round["calls"][-1]["output"] == round["answer"]


def test_tool_run_details(demo):
    retry = {"retried": True, "statuses": ["SUCCEEDED"], "toolkits": ["shop"]}
    run = details(demo, "tool-run", "admin", filter=retry)
    assert [attempt["status"] for attempt in run["attempts"]] == ["FAILED", "SUCCEEDED"]
    assert run["response"]["body"].count("[masked]") == 2
    assert run["round"] or run["agentJob"]


def test_agent_job_details(demo):
    job = details(demo, "agent-job", filter={"awaitingApproval": True})
    [step], [approval] = job["steps"]["nodes"], job["approvals"]["nodes"]
    assert approval["step"]["id"] == step["id"]
    assert [event["name"] for event in job["events"]["nodes"]] == ["job.started", "approval.requested"]
    assert job["aiActions"]["nodes"] and job["toolRuns"]["nodes"]


def test_violation_details(demo):
    violation = details(demo, "violation")
    assert violation["message"] and violation["reply"]


def test_the_overview_agrees_with_the_lists(demo):
    since = (datetime.now(UTC) - timedelta(days=7)).isoformat()
    filter = f'{{period: {{from: "{since}"}}}}'

    data = screen(demo, "overview", period={"from": since}, timeZone="Europe/Berlin")

    assert cost(*data["costByModel"]) == cost(*data["usage"]) > 0
    assert sum(row["upCount"] + row["downCount"] for row in data["ratings"]) == count(
        demo, "feedbacks", filter
    )
    assert sum(row["runCount"] for row in data["tools"]) == count(demo, "toolRuns", filter)
    assert sum(row["count"] for row in data["jobs"]) == count(demo, "agentJobs", filter)
    assert data["violations"]
    assert data["untriaged"]["totalCount"] and data["awaitingApproval"]["totalCount"]


def test_triage_of_one_and_of_many(demo):
    first, second = rows(demo, "feedback", filter={"rating": "UP", "triageStates": ["OPEN"]}, first=2)

    change = {"state": "RESOLVED", "expectedVersion": first["triageVersion"]}
    one = screen(demo, "triage-one", "admin", id=first["id"], input=change)["feedbackTriage"]
    assert (one["feedback"]["triageState"], one["userErrors"]) == ("RESOLVED", [])

    change = {"state": "DISMISSED", "expectedVersions": [first["triageVersion"], second["triageVersion"]]}
    [many] = screen(demo, "triage-many", "admin", ids=[first["id"], second["id"]], input=change).values()
    assert [rating["triageState"] for rating in many["feedbacks"]] == ["RESOLVED", "DISMISSED"]
    assert [(error["code"], error["feedbackId"]) for error in many["userErrors"]] == [
        ("CONFLICT", first["id"])
    ]


def test_the_demo_has_fallbacks_and_sub_agents(demo):
    calls = demo.query("""{
      slow: aiActions(orderBy: SLOWEST, first: 200) { nodes { attempts { provider } } }
      latest: aiActions(first: 200) { nodes { purpose } }
    }""")
    providers = [[attempt["provider"] for attempt in call["attempts"]] for call in calls["slow"]["nodes"]]
    assert ["openai", "openai", "anthropic"] in providers
    assert {"purpose": "SUB_AGENT"} in calls["latest"]["nodes"]


@pytest.mark.parametrize("kind", ["REJECTED", "TIMEOUT", "NOT_SENT", "OTHER"])
def test_the_demo_has_each_kind_of_tool_failure(demo, kind):
    assert count(demo, "toolRuns", f"{{failureKinds: [{kind}]}}")


@pytest.mark.parametrize("word", ["Bestellung", "my order"])
def test_the_demo_speaks_german_and_english(demo, word):
    assert count(demo, "aiActions", f'{{search: "{word}"}}')


def test_the_demo_keeps_to_its_own_database_and_starts_again(folder, server):
    period = f'{{period: {{to: "{datetime.now(UTC).date() - timedelta(days=1)}T00:00:00Z"}}}}'
    with running_demo(folder, ROUNDLOG_DATABASE_URL=server.database_url) as first:
        question(first, 6)
        rounds = count(first, "rounds", period)

    assert first.name not in server.cli("account", "list").stdout
    assert (
        server.http.get("/graphql", headers={"Authorization": f"Bearer {first.tokens['admin']}"}).status_code
        == 401
    )

    with running_demo(folder) as second:
        assert count(second, "rounds", period) == rounds > 0
        assert count(first.on(second.server), "feedbacks", "{triageStates: [IN_REVIEW]}") == 1
