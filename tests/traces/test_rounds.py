"""A round is one visitor message, however many a trace has and however many traces it takes."""

import copy
import json
import random

import pytest

from tests.traces.traces import (
    DELIVERIES,
    Replay,
    Trace,
    agent,
    all_rounds,
    chain,
    counts,
    expected_of,
    history,
    items_of,
    round_of,
    send,
    send_logs,
    stats,
)

any_delivery = pytest.mark.parametrize("deliver", DELIVERIES)
ASKS_FOR_TOOL = {"gen_ai.response.finish_reasons": ["tool_calls"]}


def exchanges(account):
    return [(round["visitorMessage"], round["answer"], len(round["calls"])) for round in all_rounds(account)]


def ids(account):
    rounds = account.query("{ rounds(orderBy: OLDEST) { nodes { id } } }")["rounds"]["nodes"]
    return [round["id"].removeprefix("round:") for round in rounds]


@any_delivery
def test_later_rounds_are_named_after_their_runs(account, deliver):
    trace = Trace()
    root = trace.span(0, 999, {"session.id": "c-1"})
    runs = [trace.span(n * 100, n * 100 + 99, agent(), parent=root) for n in range(3)]
    for n, run in enumerate(runs):
        trace.chat(n * 100 + 1, n * 100 + 90, "Yes", f"Answer {n}", parent=run)
    deliver(account, trace.spans)
    assert ids(account) == [trace.id, *(f"{trace.id}-{run['spanId']}" for run in runs[1:])]
    assert exchanges(account) == [("Yes", f"Answer {n}", 1) for n in range(3)]
    assert {(round["conversationId"], round["durationMs"]) for round in all_rounds(account)} == {("c-1", 99)}


@any_delivery
def test_history_splits_a_flat_trace_and_each_message_keeps_its_own_steps(account, deliver):
    trace = Trace()
    root = trace.span(0, 10**5)
    trace.chat(10, 20, "Rewrite: One", "one", parent=root)
    trace.chat(30, 40, "One", "First", parent=root)
    trace.chat(9000, 9010, "Two", "two", parent=root)
    trace.chat(9020, 9030, more=history("One", "First", "Two") | ASKS_FOR_TOOL, parent=root)
    trace.tool(9040, 9050, "shipped", parent=root)
    trace.chat(9060, 9070, said="Second", more=history("One", "First", "Two"), parent=root)
    deliver(account, trace.spans)
    rounds = all_rounds(account)
    assert [(round["answer"], len(round["calls"]), len(round["toolRuns"])) for round in rounds] == [
        ("First", 2, 0),
        ("Second", 3, 1),
    ]


@any_delivery
def test_a_message_after_an_interrupted_or_failed_answer_begins_a_round(account, deliver):
    trace = Trace()
    root = trace.span(0, 999)
    trace.chat(10, 20, "One", "A long answer", parent=root)
    trace.chat(30, 40, more=history("One", "A long", "Two"), error="Error code: 500", parent=root)
    after_failure = history("One", "A long", "Two", "", "Three")
    trace.chat(50, 60, said="Third", more=after_failure, parent=root)
    deliver(account, trace.spans)
    assert exchanges(account) == [("One", "A long answer", 1), ("Two", None, 1), ("Three", "Third", 1)]


@any_delivery
def test_logged_history_splits_a_trace(account, deliver):
    trace = Trace()
    root = trace.span(0, 999)
    first, second = trace.chat(10, 20, parent=root), trace.chat(30, 40, parent=root)
    logs = [
        trace.log(first, 11, "gen_ai.user.message", {"content": "One"}),
        trace.log(first, 19, "gen_ai.choice", {"message": {"content": "First"}}),
        trace.log(second, 31, "gen_ai.user.message", {"content": "One"}),
        trace.log(second, 32, "gen_ai.assistant.message", {"content": "First"}),
        trace.log(second, 33, "gen_ai.user.message", {"content": "Two"}),
        trace.log(second, 39, "gen_ai.choice", {"message": {"content": "Second"}}),
    ]
    deliver(account, trace.spans)
    for log in logs[::-1]:
        send_logs(account, log)
    assert exchanges(account) == [("One", "First", 1), ("Two", "Second", 1)]


def stages_of_different_agents(trace):
    root = trace.span(0, 999)
    trace.chat(2, 9, "Hi", "billing", parent=trace.span(1, 10, agent("triage"), parent=root))
    trace.chat(21, 29, "MARKER Hi", "Hello", parent=trace.span(20, 30, agent("billing"), parent=root))


def one_agent_twice_in_one_request(trace):
    root = trace.span(0, 9999, kind=2, name="POST /chat")
    trace.chat(2, 9, "Hi", "draft", parent=trace.span(1, 10, agent(), parent=root))
    trace.chat(5001, 5009, "MARKER draft", "Hello", parent=trace.span(5000, 5010, agent(), parent=root))


def a_run_that_corrects_itself(trace):
    run = trace.span(0, 999, agent())
    trace.chat(2, 9, "Hi", "{", parent=run)
    trace.chat(11, 19, said="Hello", more=history("Hi", "{", "MARKER Invalid JSON"), parent=run)


def runs_inside_a_run_with_a_message(trace):
    root = trace.span(0, 99_999, chain("Hi", "Hello"))
    for start in (10, 50_000):
        step = trace.span(start, start + 9, chain(f"MARKER {start}", "MARKER notes"), parent=root)
        trace.chat(start + 1, start + 8, f"MARKER {start}", "Text", parent=step)


def a_run_that_is_tried_again(trace):
    root = trace.span(0, 9999)
    trace.chat(2, 9, "Hi", parent=trace.span(1, 10, agent(), parent=root), error="Error code: 500")
    run = trace.span(5000, 5030, agent(), parent=root)
    trace.chat(5001, 5009, "Hi", more=ASKS_FOR_TOOL, parent=run)
    trace.chat(5011, 5019, "Hi", "Hello", parent=run)


def a_title_after_the_answer(trace):
    root = trace.span(0, 999)
    trace.chat(2, 9, "Hi", "Hello", parent=root)
    title = history("Hi", "Hello", "Name this chat") | {"roundlog.purpose": "OTHER"}
    trace.chat(11, 19, said="A greeting", more=title, parent=root)


@pytest.mark.slow
@any_delivery
@pytest.mark.parametrize(
    "build",
    [
        stages_of_different_agents,
        one_agent_twice_in_one_request,
        a_run_that_corrects_itself,
        runs_inside_a_run_with_a_message,
        a_run_that_is_tried_again,
        a_title_after_the_answer,
    ],
)
def test_several_prompts_for_one_message_stay_one_round(account, deliver, build):
    trace = Trace()
    build(trace)
    deliver(account, trace.spans)
    assert (ids(account), exchanges(account)) == ([trace.id], [("Hi", "Hello", 2)])
    assert "MARKER" not in account.dump()


@any_delivery
def test_named_rounds_split_one_trace_and_join_another(account, deliver):
    session, resumed = Trace(), Trace()
    root = session.span(0, 999, chain("Call 5"))
    for number, start in enumerate((10, 100)):
        turn = session.span(start, start + 50, {"roundlog.round.id": f"turn-{number}"}, parent=root)
        session.chat(start + 1, start + 9, f"Message {number}", None, ASKS_FOR_TOOL, parent=turn)
    approval = resumed.span(60_000, 60_050, {"roundlog.round.id": "turn-0"})
    resumed.tool(60_001, 60_009, "started", parent=approval)
    resumed.chat(60_011, 60_019, said="Done", parent=approval)
    deliver(account, [*session.spans, *resumed.spans])
    assert ids(account) == ["turn-0", "turn-1"]
    assert exchanges(account) == [("Message 0", "Done", 2), ("Message 1", None, 1)]
    joined = round_of(account, "turn-0")
    assert (len(joined["toolRuns"]), joined["durationMs"]) == (1, 60_040)


@any_delivery
def test_a_blocked_message_leaves_the_others_of_its_session_alone(account, deliver):
    trace = Trace()
    root = trace.span(0, 999)
    for number, message in enumerate(("One", "You fool", "Three")):
        start = number * 100
        turn = trace.span(start, start + 50, {"roundlog.visitor_message": message}, parent=root)
        if number == 1:
            trace.span(start + 1, start + 9, {"roundlog.violation.reasons": "abuse"}, parent=turn)
        else:
            trace.chat(start + 1, start + 9, message, "Sure", parent=turn)
    deliver(account, trace.spans)
    assert exchanges(account) == [("One", "Sure", 1), ("Three", "Sure", 1)]
    violations = account.query("{ violations { nodes { message } } }")["violations"]["nodes"]
    assert violations == [{"message": "You fool"}]


def test_labels_come_from_spans_and_resources_and_may_come_last(account):
    trace = Trace()
    root = trace.span(0, 99, {"roundlog.label.topic": "returns", "roundlog.label.no good": "x"})
    resource = {
        "service.version": "1.4",
        "deployment.environment.name": "prod",
        "roundlog.label.topic": "any",
    }
    send(account, trace.chat(1, 9, parent=root), trace.tool(10, 19, parent=root), resource=resource)
    send(account, root, resource=resource)
    by_topic = 'filter: {labels: [{name: "topic", values: ["returns"]}]}'
    data = account.query(f"""{{
        rounds {{ nodes {{ labels {{ name value }} }} }}
        aiActions({by_topic}) {{ totalCount }} toolRuns({by_topic}) {{ totalCount }}
    }}""")
    labels = {label["name"]: label["value"] for label in data["rounds"]["nodes"][0]["labels"]}
    assert labels == {"environment": "prod", "release": "1.4", "topic": "returns"}
    assert data["aiActions"] == data["toolRuns"] == {"totalCount": 1}


def session(chance, messages, plain_spans=3):
    """A long trace, its spans in the order in which they end."""
    trace = Trace()
    root = trace.span(0, messages * 10_000, {"session.id": "c-1"})
    style = chance.choice(["runs", "chains", "flat"])
    said = []
    for number in range(messages):
        start, message, answer = number * 10_000 + 10, f"Message {number}", f"Answer {number}"
        parent = root
        if style != "flat":
            attributes = agent() if style == "runs" else chain(message, answer)
            parent = trace.span(start, start + 900, attributes, parent=root)
        said = [*said[-2:], message]
        for offset in range(plain_spans):
            trace.span(start + 1 + offset, start + 2 + offset, parent=parent)
        if number % 3 == 1:
            trace.chat(start + 100, start + 200, more=history(*said) | ASKS_FOR_TOOL, parent=parent)
            trace.tool(start + 300, start + 400, f"Result {number}", parent=parent)
        trace.chat(start + 500, start + 800, said=answer, more=history(*said), parent=parent)
        said.append(answer)
    return sorted(trace.spans, key=lambda span: int(span["endTimeUnixNano"]))


def check_session(account, messages):
    rounds = all_rounds(account)
    assert [(r["visitorMessage"], r["answer"], r["conversationId"], len(r["calls"])) for r in rounds] == [
        (f"Message {n}", f"Answer {n}", "c-1", 1 + (n % 3 == 1)) for n in range(messages)
    ]
    results = [run["response"]["body"] for round in rounds for run in round["toolRuns"]]
    assert results == [f"Result {n}" for n in range(1, messages, 3)]
    assert stats(account)["attemptCount"] == counts(account)["aiActions"] == messages + len(results)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(9))
def test_a_session_in_any_order(account, seed):
    chance = random.Random(seed)
    spans = session(chance, 8, plain_spans=1)
    trace_id = spans[0]["traceId"]
    spans += chance.sample(spans, 5)
    chance.shuffle(spans)
    while spans:
        size = chance.randint(1, 4)
        send(account, *spans[:size])
        del spans[:size]
    check_session(account, 8)
    assert ids(account)[0] == trace_id


@pytest.mark.slow
def test_a_late_message_rewrites_only_the_end_of_a_long_session(server, account):
    spans = session(random.Random(1), 60, plain_spans=20)
    root, last = spans.pop(), spans[-22:]
    for offset in range(0, len(spans) - len(last), 100):
        send(account, *spans[: -len(last)][offset : offset + 100])
    versions = "SELECT part, xmin::text FROM staged_trace WHERE trace_id = $1"
    before = {tuple(row) for row in server.sql(versions, root["traceId"])}
    send(account, *last)
    assert len({tuple(row) for row in server.sql(versions, root["traceId"])} - before) <= 3
    send(account, root)
    check_session(account, 60)


@pytest.mark.slow
def test_erasing_one_visitor_of_a_trace_leaves_the_other(account):
    trace = Trace()
    root = trace.span(0, 99_999)
    runs = {}
    for start, visitor in ((10, "anna-1"), (20, "benno-2")):
        runs[visitor] = trace.span(start, start + 500, agent(**{"user.id": visitor}), parent=root)
        trace.chat(start + 1, start + 99, f"I am {visitor}", f"Hello {visitor}", parent=runs[visitor])
    send(account, *trace.spans[1:])
    assert account.cli("erase", "--visitor", "anna-1").returncode == 0
    trace.chat(200, 300, "Still anna-1", "Yes anna-1", {"user.id": "anna-1"}, parent=runs["anna-1"])
    send(account, *trace.spans)
    assert "anna-1" not in account.dump()
    assert exchanges(account) == [(None, None, 2), ("I am benno-2", "Hello benno-2", 1)]


@any_delivery
def test_agent_runs_inside_a_session_that_is_itself_a_run(account, deliver):
    trace = Trace()
    root = trace.span(0, 999, agent("Conversation", **{"gen_ai.usage.input_tokens": 200}))
    trace.chat(11, 19, "One", "First", parent=trace.span(10, 20, agent(), parent=root))
    second = trace.span(21, 30, agent(), parent=root)
    trace.chat(22, 29, said="Second", more=history("One", "First", "Two"), parent=second)
    deliver(account, trace.spans)
    assert exchanges(account) == [("One", "First", 1), ("Two", "Second", 1)]
    assert ids(account) == [trace.id, f"{trace.id}-{second['spanId']}"]


@any_delivery
def test_a_title_after_an_agents_run_is_not_its_answer(account, deliver):
    trace = Trace()
    root = trace.span(0, 999)
    said = {"gen_ai.output.messages": json.dumps([{"role": "assistant", "content": "Hello"}])}
    trace.chat(11, 19, "Hi", "Hello", parent=trace.span(10, 20, agent(**history("Hi"), **said), parent=root))
    trace.chat(21, 29, "MARKER Name this chat", "A greeting", parent=root)
    deliver(account, trace.spans)
    [round] = all_rounds(account)
    assert (round["answer"], [call["purpose"] for call in round["calls"]]) == ("Hello", ["ANSWER", "OTHER"])
    assert "MARKER" not in account.dump()


def test_the_release_is_that_of_the_service_with_the_model_spans(account):
    trace = Trace()
    root = trace.span(0, 99)
    send(account, root, resource={"service.version": "gateway-1"})
    send(account, trace.chat(1, 9, parent=root), resource={"service.version": "2.0"})
    [round] = account.query("{ rounds { nodes { labels { value } } } }")["rounds"]["nodes"]
    assert round["labels"] == [{"value": "2.0"}]


@pytest.mark.parametrize("named_on", ["run", "resource"])
def test_a_late_message_of_an_erased_visitor_is_blank_too(account, named_on):
    trace = Trace()
    named = {"user.id": "anna-1", "session.id": "talk-1"}
    resource = named if named_on == "resource" else {}
    root = trace.span(0, 99_999, named)
    for start in (10, 5000):
        run = trace.span(start, start + 500, agent(**({} if resource else named)), parent=root)
        trace.chat(start + 1, start + 99, f"MARKER {start}", "MARKER", parent=run)
    send(account, *trace.spans[1:3], resource=resource)
    assert account.cli("erase", "--visitor", "anna-1").returncode == 0
    send(account, *trace.spans, resource=resource)
    stored = account.dump()
    assert [word for word in ("anna-1", "talk-1", "MARKER") if word in stored] == []
    assert exchanges(account) == [(None, None, 1)] * 2


@pytest.mark.parametrize("deliver", [Replay.send, Replay.one_at_a_time, Replay.reversed])
def test_two_quick_messages_in_one_of_pipecats_turns(account, deliver):
    scenario = "pipecat/two_messages_text"
    items = copy.deepcopy(items_of(scenario))
    *_, first_answer, second_answer = [item.leaf for item in items if item.leaf.name == "llm"]
    earlier_by = second_answer.start_time_unix_nano - first_answer.end_time_unix_nano - 300 * 10**6
    second_answer.start_time_unix_nano -= earlier_by
    second_answer.end_time_unix_nano -= earlier_by
    deliver(Replay(account), items)
    first, second = expected_of(scenario)["messages"]
    assert exchanges(account) == [
        (first["visitor_message"], first["final_answer"], 2),
        (second["visitor_message"], second["final_answer"], 1),
    ]
