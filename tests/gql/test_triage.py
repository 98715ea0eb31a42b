from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.samples import at, feedback, ids

FIELDS = "triageState triageNotes triageVersion triageHistory { changedBy state notes }"
ONE = f"""mutation($id: ID! = "feedback:f", $input: FeedbackTriageInput!) {{
    feedbackTriage(id: $id, input: $input) {{ feedback {{ {FIELDS} }} userErrors {{ code field }} }} }}"""
MANY = """mutation($ids: [ID!]!, $input: FeedbackBulkTriageInput!) { feedbackBulkTriage(ids:
    $ids, input: $input) {
    feedbacks { id triageState } userErrors { code field feedbackId } } }"""


@pytest.fixture
def triage(account):
    account.send(feedback("f"))
    return lambda id="feedback:f", **input: account.query(ONE, id=id, input=input)["feedbackTriage"]


def test_what_is_left_out_stays_and_null_clears_the_notes(triage):
    triage(state="IN_REVIEW", notes="Ask the carrier")
    assert triage(state="RESOLVED")["feedback"]["triageNotes"] == "Ask the carrier"
    assert triage(state="RESOLVED")["feedback"]["triageVersion"] == 2
    assert triage(notes=None)["feedback"] == {
        "triageState": "RESOLVED",
        "triageNotes": None,
        "triageVersion": 3,
        "triageHistory": [
            {"changedBy": "the admin", "state": "IN_REVIEW", "notes": "Ask the carrier"},
            {"changedBy": "the admin", "state": "RESOLVED", "notes": "Ask the carrier"},
            {"changedBy": "the admin", "state": "RESOLVED", "notes": None},
        ],
    }


def test_of_several_changes_to_one_version_exactly_one_wins(triage):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda number: triage(notes=str(number), expectedVersion=0), range(6)))
    [winner] = [answer["feedback"] for answer in answers if not answer["userErrors"]]
    conflict = {"feedback": winner, "userErrors": [{"code": "CONFLICT", "field": "expectedVersion"}]}
    assert answers.count(conflict) == 5


def test_a_changed_rating_keeps_its_triage(account, triage):
    before = triage(state="DISMISSED", notes="Spam")["feedback"]
    account.send(feedback("f", rating="UP", updatedAt=at(5)))
    assert account.query(f'{{ feedback(id: "feedback:f") {{ rating {FIELDS} }} }}')["feedback"] == before | {
        "rating": "UP"
    }


def test_mistakes_are_user_errors(triage):
    for id in ("feedback:other", "round:f", "f", ""):
        assert triage(id, state="RESOLVED") == {
            "feedback": None,
            "userErrors": [{"code": "NOT_FOUND", "field": "id"}],
        }
    assert triage(notes="x" * 20_001)["userErrors"] == [{"code": "INVALID", "field": "notes"}]


def test_a_later_mutation_of_a_request_sees_the_earlier_one(account, triage):
    change = 'feedbackTriage(id: "feedback:f", input: {notes: "%s"}) { feedback { triageHistory { notes } } }'
    data = account.query(f"mutation {{ a: {change % 'one'} b: {change % 'two'} }}")
    assert [len(payload["feedback"]["triageHistory"]) for payload in data.values()] == [1, 2]


def test_many_ratings_change_at_once_and_the_others_are_named(account):
    account.send(*map(feedback, "abc"))
    wanted = ["feedback:c", "feedback:nope", "feedback:b", "feedback:a"]
    data = account.query(MANY, ids=wanted, input={"state": "RESOLVED", "expectedVersions": [0, 0, 3, 0]})
    assert data["feedbackBulkTriage"]["userErrors"] == [
        {"code": "NOT_FOUND", "field": "ids", "feedbackId": "feedback:nope"},
        {"code": "CONFLICT", "field": "expectedVersions", "feedbackId": "feedback:b"},
    ]
    assert [row["triageState"] for row in data["feedbackBulkTriage"]["feedbacks"]] == [
        "RESOLVED",
        "OPEN",
        "RESOLVED",
    ]
    for bad in (
        {"ids": ["feedback:b"] * 201, "input": {}},
        {"ids": ["feedback:b"], "input": {"expectedVersions": []}},
    ):
        assert account.query(MANY, **bad)["feedbackBulkTriage"]["userErrors"][0]["code"] == "INVALID"
    assert ids(account, "feedbacks", {"triageStates": ["OPEN"]}) == ["b"]
