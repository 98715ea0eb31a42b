from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from graphql import is_object_type

from tests.gql.walk import IDS, SCHEMA, document, paths, values_at
from tests.samples import copies, ids

_CONNECTION = "nodes edges pageInfo totalCount"
_STATS = "start key"
_LISTED = [
    "Feedback",
    "AiAction",
    "Round",
    "ToolRun",
    "AgentJob",
    "Violation",
    "JobStep",
    "JobApproval",
    "JobEvent",
]

# Every field of the schema, as "for everyone | for admins". A type behind an admin field is for everyone
# who gets that far.
RULES = {
    "Query": """viewer node feedbacks aiActions rounds toolRuns agentJobs violations feedback
        aiAction agentJob
        violation usageStats toolStats feedbackStats jobStats violationStats filterValues | round toolRun""",
    "Mutation": "| feedbackTriage feedbackBulkTriage",
    "Viewer": "name role account",
    "Feedback": """id createdAt rating reason comment aiAction triageState triageNotes
        triageVersion triageHistory
        | round""",
    "TriageChange": "changedAt changedBy state notes",
    "Round": """id startedAt durationMs status conversationId widgetId models callCount attemptCount usage
        | visitorId visitorMessage answer calls toolRuns""",
    "AiAction": """id startedAt durationMs status provider model purpose agent input output
        toolNames attemptCount
        usage feedbacks agentJob | round attempts""",
    "Attempt": "number startedAt durationMs status provider model httpStatus errorText priceSource usage",
    "Usage": """inputTokens outputTokens cacheReadTokens cacheWriteTokens reasoningTokens estimatedCostUsd
        unpricedAttemptCount""",
    "ToolRun": """id startedAt durationMs toolName toolkit method endpoint status failureKind
        httpStatus retryCount
        agentJob | request response errorText attempts round""",
    "ToolRequest": "method url headers body truncated",
    "ToolResponse": "status headers body truncated withheld",
    "Header": "name value",
    "AgentJob": """id name trigger status owner waitingOn createdAt endedAt errorText usage
        steps approvals events
        aiActions toolRuns""",
    "JobStep": "id name status summary startedAt endedAt",
    "JobApproval": "id status summary approver requestedAt decidedAt step",
    "JobEvent": "id name occurredAt data",
    "Violation": "id occurredAt message reasons reply policyVersion",
    "UsageStats": (
        f"{_STATS} attemptCount failedAttemptCount durationP50Ms durationP95Ms usage internalCostUsd"
    ),
    "ToolStats": f"""{_STATS} runCount failedCount failedShare rejectedCount timeoutCount notSentCount
        otherFailureCount retryCount durationP50Ms durationP95Ms""",
    "FeedbackStats": f"{_STATS} count upCount downCount downShare",
    "JobStats": f"{_STATS} count succeededCount failedCount usage",
    "ViolationStats": f"{_STATS} count",
    "FilterValue": "value count",
    "FeedbackTriagePayload": "feedback userErrors",
    "FeedbackBulkTriagePayload": "feedbacks userErrors",
    "UserError": "code field message feedbackId",
    "PageInfo": "hasNextPage hasPreviousPage startCursor endCursor",
    **{f"{name}Connection": _CONNECTION for name in _LISTED},
    **{f"{name}Edge": "cursor node" for name in _LISTED},
}
ADMIN = {(type, name) for type, rule in RULES.items() for name in rule.partition("|")[2].split()}


@pytest.fixture(scope="module")
def owner(new_account):
    account = new_account()
    account.send(*copies(1))
    return account


def is_closed(step):
    type, name, opening = step
    return (type, name) in ADMIN or (
        name == "node" and type == "Query" and opening.endswith(("Round", "ToolRun"))
    )


def test_every_field_has_a_stated_rule_that_its_description_repeats():
    types = {name: type for name, type in SCHEMA.type_map.items() if is_object_type(type) and name[0] != "_"}
    stated = {name: set(rule.replace("|", "").split()) for name, rule in RULES.items()}
    assert {name: set(type.fields) for name, type in types.items()} == stated
    fields = {(type.name, name): field for type in types.values() for name, field in type.fields.items()}
    assert {key for key, field in fields.items() if "Admins only" in field.description} == ADMIN


def test_a_member_is_denied_on_every_path_to_an_admin_field(owner):
    doors = {}
    for path in paths(depth=7):
        if closed := [index for index, step in enumerate(path) if is_closed(step)]:
            doors.setdefault(path[: closed[0] + 1], path[: closed[0] + 2])
    denied = set()
    for door, path in doors.items():
        names = [name for _, name, _ in door]
        text = document((*door, None), "__typename") if len(path) > len(door) else document(door)
        answer = owner.ask(text, "member")
        reached = values_at(answer["data"], names)
        assert reached == [None] * len(reached), text
        assert [error["extensions"]["code"] for error in answer.get("errors", [])] == ["FORBIDDEN"] * len(
            reached
        ), text
        if reached:
            denied.add(door[-1][:2])
    assert denied == {key for key in ADMIN if key[0] != "Mutation"} | {("Query", "node")}


def test_a_member_reads_what_is_open_and_another_account_reads_nothing(owner, account):
    leaves = defaultdict(list)
    for path in paths(depth=5):
        leaves[path[:-1]].append(path[-1])
    for trail, steps in leaves.items():
        text = document((*trail, None), " ".join(name for _, name, _ in steps))
        if trail[0][1] != "viewer":
            found = [row for row in values_at(account.query(text), [name for _, name, _ in trail]) if row]
            assert not any(value for row in found for name, value in row.items() if name != "start"), text
        if not any(map(is_closed, trail)):
            text = document((*trail, None), " ".join(step[1] for step in steps if not is_closed(step)))
            assert owner.query(text, "member") == owner.query(text) or trail[0][1] == "viewer", text


def test_aliases_and_fragments_are_no_side_door(owner):
    answer = owner.ask(
        f"""{{ a: node(id: "{IDS["Feedback"]}") {{ ...Rating }} b: node(id: "round:unknown") {{ id }} }}
        fragment Rating on Feedback {{ comment id2: round {{ answer }} aiAction {{ ... {{ x:
            attempts {{ model }} }} }} }}""",
        "member",
    )
    assert answer["data"] == {
        "a": {"comment": "Wann genau kommt sie?", "id2": None, "aiAction": {"x": None}},
        "b": None,
    }
    assert sorted(error["path"] for error in answer["errors"]) == [
        ["a", "aiAction", "x"],
        ["a", "id2"],
        ["b"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{ rounds(filter: {visitorId: "v-5"}) { totalCount } }',
        '{ rounds(filter: {visitorId: ""}) { totalCount } }',
        'mutation { feedbackTriage(id: "feedback:f-1-0", input: {state: RESOLVED}) { feedback { id } } }',
        'mutation { feedbackBulkTriage(ids: ["feedback:f-1-0"], input: {state: RESOLVED}) {'
        " feedbacks { id } } }",
    ],
)
def test_a_member_can_neither_filter_by_visitor_nor_triage(owner, text):
    assert [error["extensions"]["code"] for error in owner.ask(text, "member")["errors"]] == ["FORBIDDEN"]
    assert ids(owner, "feedbacks", {"triageStates": ["OPEN"]}) == ["f-1-0"]


@pytest.mark.parametrize("name", ["feedbacks", "aiActions", "toolRuns", "violations"])
@pytest.mark.parametrize("hidden", ["shipped", "No answer within", "Service unavailable", "lang=de"])
def test_search_does_not_depend_on_hidden_text(owner, name, hidden):
    assert ids(owner, name, {"search": hidden}, "member") == []


def test_an_admin_and_a_member_at_the_same_moment_each_get_their_own_answer(owner):
    roles = ["admin", "member"] * 30
    text = "{ rounds { nodes { visitorMessage } } }"
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda role: owner.ask(text, role)["data"]["rounds"]["nodes"][0], roles))
    assert [answer["visitorMessage"] is None for answer in answers] == [role == "member" for role in roles]
