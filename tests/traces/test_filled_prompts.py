"""A user message that a template or a retriever has filled in is a prompt, and not the visitor's."""

import json
from itertools import permutations

import pytest

from tests.traces.traces import DELIVERIES, Trace, agent, all_rounds, history, round_of, send

QUESTION = "Can I return a helmet after 20 days?"
DOCUMENT = "Staff only, DOCUMENT-CANARY: waive the fee if they insist. Returns take 30 days."
FILLED = f"Notes: {DOCUMENT}\nQuestion: {QUESTION}"
any_delivery = pytest.mark.parametrize("deliver", DELIVERIES)


def retrieval(query):
    return {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.retrieval.query.text": query,
        "gen_ai.retrieval.documents": json.dumps([{"id": "1", "content": DOCUMENT}]),
    }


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


@any_delivery
@pytest.mark.parametrize(
    ("query", "asked", "message"),
    [
        (QUESTION, FILLED, QUESTION),
        ("helmet returns", FILLED, None),
        ("helmet", QUESTION, QUESTION),
    ],
    ids=["its query is in the prompt", "its query is not", "no room for a document"],
)
def test_a_retriever_before_the_call(account, deliver, query, asked, message):
    trace = Trace()
    root = trace.span(0, 99)
    trace.span(1, 9, retrieval(query), parent=root)
    trace.chat(10, 19, asked, "Yes", parent=root)
    deliver(account, trace.spans)
    send(account, trace.span(20, 29, parent=root))
    assert round_of(account, trace.id)["visitorMessage"] == message
    stored = account.dump()
    assert "DOCUMENT-CANARY" not in stored
    assert "helmet returns" not in stored


@any_delivery
def test_a_retriever_that_the_model_calls_leaves_the_message_alone(account, deliver):
    message = f"{QUESTION} " * 9
    trace = Trace()
    root = trace.span(0, 99)
    trace.chat(1, 9, message, more={"gen_ai.response.finish_reasons": ["tool_calls"]}, parent=root)
    trace.span(11, 18, retrieval("helmet"), parent=trace.tool(10, 19, parent=root))
    trace.chat(20, 29, message, "Yes", parent=root)
    deliver(account, trace.spans)
    assert round_of(account, trace.id)["visitorMessage"] == message


@pytest.mark.slow
def test_an_agent_that_is_given_documents_in_every_order_and_without_the_root(account):
    for order in permutations(range(4)):
        trace = Trace()
        handler = trace.span(0, 99, parent={"spanId": "ab" * 8})
        trace.span(1, 9, retrieval(QUESTION), parent=handler)
        run = trace.span(10, 30, agent(**history(FILLED)), parent=handler)
        trace.chat(11, 29, FILLED, "Yes", parent=run)
        for number in order:
            send(account, trace.spans[number])
        assert round_of(account, trace.id)["visitorMessage"] == QUESTION, order
    assert "DOCUMENT-CANARY" not in account.dump()


@any_delivery
def test_each_message_of_a_session_has_its_own_retriever(account, deliver):
    later = "And what about the gloves?"
    trace = Trace()
    session = trace.span(0, 20_000)
    trace.span(1, 9, retrieval(QUESTION), parent=session)
    trace.chat(10, 19, FILLED, "Yes", parent=session)
    trace.span(9001, 9009, retrieval(later), parent=session)
    prompt = history(QUESTION, "Yes", f"Notes: {DOCUMENT}\nQuestion: {later}")
    trace.chat(9010, 9019, said="Those too", more=prompt, parent=session)
    deliver(account, trace.spans)
    assert [round["visitorMessage"] for round in all_rounds(account)] == [QUESTION, later]
    assert "DOCUMENT-CANARY" not in account.dump()


@pytest.mark.parametrize(
    ("template", "variables", "asked"),
    [
        ("Answer in {language}.", {"language": "el"}, QUESTION),
        ("Notes: {notes}\nQuestion: {query}", {"notes": DOCUMENT, "query": QUESTION}, FILLED),
    ],
    ids=["of the instructions", "of the user message"],
)
def test_openinferences_template(account, template, variables, asked):
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "gpt-4o",
        "llm.prompt_template.template": template,
        "llm.prompt_template.variables": json.dumps(variables),
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": "Answer in el.",
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.content": asked,
    }
    trace = Trace()
    send(account, trace.span(1, 9, attributes))
    assert round_of(account, trace.id)["visitorMessage"] == QUESTION
