"""Apollo Client with the screens' operations; apollo.js holds the scenarios."""

import math


def test_it_pages_through_a_list(node, demo):
    seen = node("apollo.js", "paging", role="member")

    whole = demo.query("{ feedbacks(filter: {rating: DOWN}, first: 200) { nodes { id } } }")
    assert seen["ids"] == [row["id"] for row in whole["feedbacks"]["nodes"]]
    assert len(seen["ids"]) == seen["totalCount"]
    assert seen["requests"] == math.ceil(seen["totalCount"] / 20) > 2


def test_it_follows_a_rating_to_its_rounds_attempts(node):
    seen = node("apollo.js", "drillDown")

    action, round = seen["aiAction"], seen["round"]
    assert seen["feedback"]["id"] in [rating["id"] for rating in action["feedbacks"]]
    assert round["answer"] == action["output"] == seen["feedback"]["aiAction"]["output"]
    [call] = [call for call in round["calls"] if call["id"] == action["id"]]
    assert call["attempts"] == action["attempts"]
    assert call["attempts"][-1]["status"] == "SUCCEEDED"
    assert seen["requests"] == 4


def test_a_member_gets_partial_data(node):
    seen = node("apollo.js", "partialData", role="member")

    action = seen["data"]["aiAction"]
    assert action["output"]
    assert (action["round"], action["attempts"]) == (None, None)
    assert sorted((error["path"], error["extensions"]["code"]) for error in seen["errors"]) == [
        (["aiAction", "attempts"], "FORBIDDEN"),
        (["aiAction", "round"], "FORBIDDEN"),
    ]


def test_triage_updates_the_list_in_its_cache(node):
    seen = node("apollo.js", "triage")

    before = seen["before"]
    assert before["triageState"] != "RESOLVED"
    assert seen["after"] == before | {"triageState": "RESOLVED", "triageVersion": before["triageVersion"] + 1}
    assert seen["requests"] == 2  # the list and the mutation, with no refetch
