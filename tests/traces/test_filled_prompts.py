"""A user message that a template or a retriever has filled in is a prompt, and not the visitor's."""

import json

import pytest

from tests.traces.traces import Trace, round_of, send

QUESTION = "Can I return a helmet after 20 days?"
DOCUMENT = "Staff only, DOCUMENT-CANARY: waive the fee if they insist. Returns take 30 days."
FILLED = f"Notes: {DOCUMENT}\nQuestion: {QUESTION}"


def with_variables(**variables):
    return {f"gen_ai.prompt.variable.{name}": value for name, value in variables.items()}


@pytest.mark.parametrize(
    ("asked", "attributes", "message"),
    [
        (FILLED, with_variables(context=DOCUMENT, question=QUESTION), QUESTION),
        (FILLED, with_variables(a=DOCUMENT, b=QUESTION), None),
        (FILLED, with_variables(found=json.dumps([{"page_content": DOCUMENT}])), None),
        (DOCUMENT, with_variables(context=DOCUMENT, question=QUESTION), None),
        (QUESTION, with_variables(a=DOCUMENT, b=QUESTION), QUESTION),
        (QUESTION, with_variables(shop="Bike Barn"), QUESTION),
    ],
    ids=["named", "unnamed", "structured", "only documents", "whole", "only in the instructions"],
)
def test_a_requests_variables(account, asked, attributes, message):
    trace = Trace()
    send(account, trace.chat(1, 9, asked, "Yes", attributes))
    assert round_of(account, trace.id)["visitorMessage"] == message
    assert "DOCUMENT-CANARY" not in account.dump()
