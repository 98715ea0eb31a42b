"""Strawberry's own extensions and permissions on Roundlog's schema, run in this process."""

import asyncio

import pytest
import strawberry
from graphql import GraphQLError, ValidationRule
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from strawberry import extensions
from strawberry.extensions.tracing import ApolloTracingExtension, OpenTelemetryExtension
from strawberry.permission import BasePermission

from roundlog.db.enums import Role
from roundlog.db.postgres.connection import connected
from roundlog.db.write.accounts import Caller
from roundlog.gql import limits
from roundlog.gql import schema as schema_module
from roundlog.gql.context import Budget, Context
from roundlog.gql.documents import read_document
from roundlog.gql.errors import add_codes, format_error
from roundlog.gql.executor import BreadthFirstExecutor
from roundlog.gql.schema import Schema, execute, graphql_schema
from tests.samples import SAMPLE

VIEWER = "{ viewer { role } }"
ROUND = '{ round(id: "round:r-1001") { answer calls { model attempts { number } } } }'


@pytest.fixture(scope="module")
def caller(server, new_account):
    account = new_account()
    account.send(*SAMPLE)
    [[account_id]] = server.sql("SELECT id FROM account WHERE name = $1", account.name)
    return Caller(account_id=account_id, account=account.name, name="Ada", role=Role.ADMIN)


@pytest.fixture
def ask(caller, database_url, monkeypatch):
    """Runs the texts as one batch, under the extensions."""

    async def run(texts):
        budget = Budget(caller)
        async with connected(database_url):
            documents = [await read_document(graphql_schema, text) for text in texts]
            return [await execute(Context(caller, document, budget)) for document in documents]

    def ask(*texts, under=()):
        ours = schema_module.schema.extensions[-1]
        monkeypatch.setattr(schema_module.schema, "extensions", [*under, ours])
        answers = asyncio.run(run(texts))
        return answers[0] if len(answers) == 1 else answers

    return ask


def codes(answer):
    return [error["extensions"]["code"] for error in answer.get("errors", [])]


class NoAccount(ValidationRule):
    def enter_field(self, node, *_):
        if node.name.value == "account":
            self.report_error(GraphQLError("No account.", node))


@pytest.mark.parametrize("cache", [[], [extensions.ParserCache, extensions.ValidationCache]])
@pytest.mark.parametrize(
    ("extension", "refused"),
    [
        (extensions.DisableIntrospection, "{ __schema { queryType { name } } }"),
        (lambda: extensions.QueryDepthLimiter(max_depth=2), ROUND),
        (lambda: extensions.MaxAliasesLimiter(max_alias_count=1), "{ a: __typename b: __typename }"),
        (lambda: extensions.MaxTokensLimiter(max_token_count=10), ROUND),
        (lambda: extensions.AddValidationRules([NoAccount]), "{ viewer { account } }"),
    ],
)
def test_a_limiter_refuses_what_passes_without_it(ask, extension, refused, cache):
    assert codes(ask(refused)) == []
    allowed, answer, invalid = ask(VIEWER, refused, "{ nothing }", under=[extension, *cache])
    assert allowed == {"data": {"viewer": {"role": "ADMIN"}}}
    assert (set(codes(answer)), "data" in answer) == ({"BAD_USER_INPUT"}, False)
    assert codes(invalid) == ["BAD_USER_INPUT"]


def test_validation_cannot_be_switched_off():
    with pytest.raises(ValueError, match="DisableValidation"):
        Schema([extensions.DisableValidation])


def test_a_tracer_sees_the_resolvers_and_the_limits_stay_on(ask, monkeypatch):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    tracing = [lambda: OpenTelemetryExtension(tracer_provider=provider)]
    assert ask(ROUND, under=tracing) == ask(ROUND)
    paths = {span.attributes.get("graphql.path") for span in spans.get_finished_spans()}
    assert {"round", "round.calls", "round.calls.1.attempts"} <= paths
    for limit, value in (("MAX_ROWS", 3), ("MAX_RESPONSE_BYTES", 150)):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, value)
            answer = ask(ROUND, under=tracing)
        assert (codes(answer), "data" in answer) == (["QUERY_TOO_COMPLEX"], False)


def test_an_extensions_results_reach_the_response(ask):
    assert ask(ROUND, under=[ApolloTracingExtension])["extensions"]["tracing"]["execution"]["resolvers"]


@pytest.mark.parametrize("cache", [[], [extensions.ParserCache, extensions.ValidationCache]])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        pytest.param('{ rounds(after: "x") { totalCount } }', "BAD_USER_INPUT", id="resolver"),
        pytest.param("{ nothing }", "BAD_USER_INPUT", id="invalid"),
        pytest.param("{ viewer {", "BAD_USER_INPUT", id="syntax"),
        pytest.param("{ a" * 13 + "}" * 13, "QUERY_TOO_COMPLEX", id="deep"),
        pytest.param("{ a" * 5000 + "}" * 5000, "QUERY_TOO_COMPLEX", id="too deep to parse"),
        pytest.param(VIEWER + " " * 70_000, "QUERY_TOO_COMPLEX", id="long"),
    ],
)
def test_masked_errors_show_only_the_masks_message(ask, text, code, cache):
    [error] = ask(text, under=[lambda: extensions.MaskErrors(error_message="Sorry."), *cache])["errors"]
    assert (error["message"], error["extensions"]) == ("Sorry.", {"code": "INTERNAL"})
    unmasked = ask(text, under=[lambda: extensions.MaskErrors(should_mask_error=lambda error: False), *cache])
    assert (codes(unmasked), unmasked.get("data")) == ([code], None)


def test_a_plain_permissions_denial_is_forbidden():
    class Never(BasePermission):
        def has_permission(self, source, info, **_):
            return False

    @strawberry.type
    class Query:
        secret: str | None = strawberry.field(permission_classes=[Never])

    schema = strawberry.Schema(Query, execution_context_class=BreadthFirstExecutor)
    errors = asyncio.run(schema.execute("{ secret }", root_value=Query(secret="x"))).errors
    add_codes(errors, "")
    assert [format_error(error)["extensions"] for error in errors] == [{"code": "FORBIDDEN"}]


def test_a_batch_shares_one_budget(ask, monkeypatch):
    page = "{ rounds(first: 200) { nodes { calls { attempts { number } } } } }"
    assert [codes(answer) for answer in ask(*[page] * 7, VIEWER)] == [[]] * 6 + [["QUERY_TOO_COMPLEX"], []]
    monkeypatch.setattr(limits, "MAX_ROWS", 7)
    assert [codes(answer) for answer in ask(ROUND, ROUND)] == [[], ["QUERY_TOO_COMPLEX"]]


def test_a_cancelled_request_leaves_no_task_behind(caller, monkeypatch):
    text = '{ a: round(id: "round:a") { id } agentJob(id: "job:a") { id } violations { nodes { id } } }'

    async def run():
        context = Context(caller, await read_document(graphql_schema, text))
        reads = asyncio.Queue()

        async def wait_for_ever(*_, **__):
            reads.put_nowait(None)
            await asyncio.Event().wait()

        monkeypatch.setattr(context.reader, "fetch", wait_for_ever)
        request = asyncio.create_task(execute(context))
        for _ in range(3):
            await asyncio.wait_for(reads.get(), 5)
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        request.cancel()
        _, left = await asyncio.wait(tasks, timeout=5)
        return request.cancelled(), left

    assert asyncio.run(run()) == (True, set())
