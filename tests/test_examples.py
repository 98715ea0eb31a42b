"""Every operation of examples/questions, against the demo's data."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from tests.clients.tools import EXAMPLES, running_demo


@pytest.fixture(scope="module")
def demo(session_folder):
    with running_demo(session_folder) as demo:
        yield demo


def operation(name):
    [path] = EXAMPLES.glob(f"{name}.graphql")
    return path.read_text("utf-8")


def question(demo, number):
    return demo.query(operation(f"questions/{number}-*"))


def cost(*things):
    return sum(Decimal(thing["usage"]["estimatedCostUsd"] or 0) for thing in things)


def count(demo, name, filter="{}"):
    return demo.query(f"{{ {name}(filter: {filter}) {{ totalCount }} }}")[name]["totalCount"]


def test_no_file_is_left_out_here():
    assert sorted(path.name[0] for path in EXAMPLES.glob("questions/*.graphql")) == list("123456789abcd")


def test_disliked_answers(demo):
    page = question(demo, 1)["feedbacks"]
    assert len(page["nodes"]) == 10 < page["totalCount"] < count(demo, "feedbacks")
    assert all(row["reason"] and row["aiAction"]["output"] for row in page["nodes"])


def test_slow_rounds(demo):
    rounds = question(demo, 2)["rounds"]["nodes"]
    durations = [round["durationMs"] for round in rounds]
    assert len(rounds) == 5
    assert durations == sorted(durations, reverse=True)
    assert count(demo, "rounds", f"{{minDurationMs: {durations[0] + 1}}}") == 0
    for round in rounds:
        attempts = [attempt for call in round["calls"] for attempt in call["attempts"]]
        assert cost(round) == cost(*attempts)


def test_failed_tool_runs(demo):
    page = question(demo, 3)["toolRuns"]
    assert len(page["nodes"]) == 10 < page["totalCount"]
    for run in page["nodes"]:
        assert run["errorText"] and run["startedAt"]
        assert bool(run["request"]["body"]) == (run["request"]["method"] == "POST")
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


@pytest.fixture
def own_demo(folder):
    """Other tests triage the same rating in the demo that they share."""
    with running_demo(folder) as demo:
        yield demo


def test_triage_keeps_a_colleagues_work(own_demo):
    demo = own_demo
    payload = question(demo, 6)["feedbackTriage"]
    assert payload["userErrors"] == []
    assert payload["feedback"]["triageState"] == "IN_REVIEW"
    assert payload["feedback"]["triageHistory"][-1]["changedBy"] == "demo admin"

    change = '{state: RESOLVED, notes: "Called her"}'
    demo.query(f'mutation {{ feedbackTriage(id: "feedback:f-1", input: {change}) {{ __typename }} }}')
    payload = question(demo, 6)["feedbackTriage"]
    assert [error["code"] for error in payload["userErrors"]] == ["CONFLICT"]
    assert (payload["feedback"]["triageState"], payload["feedback"]["triageNotes"]) == (
        "RESOLVED",
        "Called her",
    )


def test_cost_by_model(demo):
    stats = question(demo, 7)["usageStats"]
    assert len({row["start"] for row in stats}) >= 30
    assert {"gpt-4o", "claude-sonnet-4-5"} <= {row["key"] for row in stats}
    assert (
        cost(*stats)
        == cost(*demo.query("{ usageStats(period: {}) { usage { estimatedCostUsd } } }")["usageStats"])
        > 0
    )


def test_unreliable_tools(demo):
    stats = question(demo, 8)["toolStats"]
    assert sum(row["runCount"] for row in stats) == count(demo, "toolRuns")
    assert max(stats, key=lambda row: row["failedShare"])["key"] == "create_return"


def test_thumbs_down_by_model(demo):
    stats = {row["key"]: row for row in question(demo, 9)["feedbackStats"]}
    assert sum(row["downCount"] for row in stats.values()) == count(demo, "feedbacks", "{rating: DOWN}")
    assert stats["gpt-4o-mini"]["downShare"] > stats["gpt-4o"]["downShare"]


def by_key(rows):
    return {row["key"]: row for row in rows}


def test_the_cost_doubled_since_the_advisor_moved_to_a_large_model(demo):
    data = question(demo, "a")
    days = sorted({row["start"] for row in data["byDay"]})

    def week(agent, starts):
        return cost(*(row for row in data["byDay"] if row["start"] in starts and agent in (None, row["key"])))

    before, since = days[:7], days[-7:]
    assert 1.5 < week(None, since) / week(None, before) < 3.5
    assert week("product-advisor", since) > 20 * week("product-advisor", before)
    assert week("shop-assistant", since) < Decimal("1.5") * week("shop-assistant", before)
    assert max(data["itsModels"], key=cost)["key"] == "claude-sonnet-4-5"
    assert max(data["itsReleases"], key=cost)["key"] == "2.4.0"


def test_the_release_improved_advice_and_broke_returns(demo):
    data = question(demo, "b")
    advice, before, since = (by_key(data[name]) for name in ("advice", "toolsBefore", "toolsSince"))
    assert advice["2.4.0"]["downShare"] < max(advice[old]["downShare"] for old in ("2.3.0", "2.3.1"))
    assert [tool for tool in since if since[tool]["failedShare"] > 0.5] == ["create_return"]
    assert before["create_return"]["failedShare"] < 0.15


def test_returns_get_the_most_thumbs_down(demo):
    topics = question(demo, "c")["feedbackStats"]
    assert max(topics, key=lambda row: row["downShare"])["key"] == "returns"


def test_the_large_refund_has_waited_longest(demo):
    oldest, *others = question(demo, "d")["approvals"]["nodes"]
    assert ("1249.90 EUR" in oldest["summary"], oldest["job"]["name"]) == (True, "Refund")
    assert others and all(oldest["requestedAt"] < other["requestedAt"] for other in others)


def test_the_demo_has_long_conversations_and_assignees(demo):
    data = demo.query("""{
      roundStats(period: {}, groupBy: CONVERSATION, top: 20) { count }
      filterValues(of: ASSIGNEES) { value }
    }""")
    assert max(row["count"] for row in data["roundStats"]) >= 3
    assert len(data["filterValues"]) == 3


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


@pytest.mark.slow
def test_the_demo_keeps_to_its_own_database_and_starts_again(folder, server):
    period = f'{{period: {{to: "{datetime.now(UTC).date() - timedelta(days=1)}T00:00:00Z"}}}}'
    with running_demo(folder, ROUNDLOG_DATABASE_URL=server.database_url) as first:
        rating = question(first, 6)["feedbackTriage"]["feedback"]
        rounds = count(first, "rounds", period)

    assert first.name not in server.cli("account", "list").stdout
    assert (
        server.http.get("/graphql", headers={"Authorization": f"Bearer {first.tokens['admin']}"}).status_code
        == 401
    )

    with running_demo(folder) as second:
        assert count(second, "rounds", period) == rounds > 0
        assert question(first.on(second.server), 6)["feedbackTriage"]["feedback"] == rating
