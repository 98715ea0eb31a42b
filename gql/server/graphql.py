"""GraphQL over HTTP: one operation or a batch, each by its text or by its hash."""

import asyncio
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from graphql import OperationType, get_operation_ast
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ...db.errors import InputError, TooLargeError
from ...db.records.parsing import storable
from ...db.write.accounts import Caller
from ..context import Budget, Context
from ..documents import Document, read_document
from ..errors import Code
from ..schema import execute, graphql_schema
from .admission import Ticket
from .auth import READERS, authorize
from .bodies import JSON, media_type, receive
from .console import graphiql_page
from .departures import while_client_waits
from .metrics import GRAPHQL_ERRORS, STATEMENTS
from .persisted import NOT_FOUND, PersistedQueries
from .responses import GRAPHQL_JSON, RETRY_AFTER, graphql_error, graphql_type, json_response

MAX_REQUEST_BYTES = 1 << 20
MAX_BATCH = 20

Result = dict[str, Any]


class _PersistedQuery(msgspec.Struct, rename="camel"):
    sha256_hash: str
    version: Literal[1] = 1


class _Extensions(msgspec.Struct, rename="camel"):
    persisted_query: _PersistedQuery | None = None


class _Params(msgspec.Struct, rename="camel"):
    query: str | None = None
    variables: dict[str, Any] | None = None
    operation_name: str | None = None
    extensions: _Extensions | None = None


_decoder: msgspec.json.Decoder[_Params | list[_Params]] = msgspec.json.Decoder(_Params | list[_Params])


def _from_url(request: Request) -> _Params:
    values: dict[str, Any] = dict(request.query_params)
    for name in ("variables", "extensions"):
        text = values.get(name) or "null"
        values[name] = msgspec.json.decode(storable(text.encode()))
    return msgspec.convert(values, _Params)


async def _read_params(request: Request, ticket: Ticket) -> _Params | list[_Params]:
    try:
        if request.method != "POST":
            return _from_url(request)
        if media_type(request) != JSON:
            raise HTTPException(415, f"Send the request as {JSON}.")
        body = await receive(request, ticket)
        return _decoder.decode(storable(body.inflated(MAX_REQUEST_BYTES)))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"This is no GraphQL request: {error}.") from None


def _query_text(params: _Params, known: PersistedQueries) -> str | None:
    """None if the client must send the text of its hash."""
    persisted = params.extensions.persisted_query if params.extensions else None
    if persisted is None:
        if params.query is None:
            raise InputError("This is no GraphQL request: it has no `query`.")
        return params.query
    if not params.query:
        return known.find(persisted.sha256_hash)
    known.keep(persisted.sha256_hash, params.query)
    return params.query


def _is_mutation(document: Document, operation_name: str | None) -> bool:
    if not document.node or document.errors:
        return False
    operation = get_operation_ast(document.node, operation_name)
    if not operation:
        raise InputError("`operationName` must name one of the document's operations.")
    return operation.operation is not OperationType.QUERY


class _Operations:
    """Runs the operations of one request, one after another and on one budget."""

    def __init__(self, request: Request, caller: Caller, before_mutation: Callable[[], object]) -> None:
        self._request = request
        self._caller = caller
        self._before_mutation = before_mutation
        self._budget = Budget(caller)

    async def run(self, params: _Params) -> Result:
        state = self._request.state
        text = _query_text(params, state.persisted_queries[self._caller.account_id])
        if text is None:
            return graphql_error("PersistedQueryNotFound", NOT_FOUND)
        document = await read_document(graphql_schema, text)
        name = params.operation_name or None
        if _is_mutation(document, name):
            if self._request.method != "POST":
                raise HTTPException(405, "Send a mutation by POST.", {"Allow": "POST"})
            self._before_mutation()
        context = Context(self._caller, document, self._budget)
        statements_before = context.reader.statements
        result = await execute(context, params.variables, name, state.request_id)
        STATEMENTS.inc(context.reader.statements - statements_before)
        return result

    async def run_batch(self, batch: list[_Params]) -> list[Result]:
        if not batch:
            raise InputError("This is no GraphQL request: the batch is empty.")
        if len(batch) > MAX_BATCH:
            raise TooLargeError(f"A batch can hold {MAX_BATCH} operations at most.")
        results = []
        for params in batch:
            try:
                results.append(await self.run(params))
            except InputError as error:
                results.append(graphql_error(str(error), Code.BAD_USER_INPUT))
            await asyncio.sleep(0)  # an operation that reads nothing would let no other request run
        return results


def _error_codes(result: Result) -> set[str]:
    return {error["extensions"]["code"] for error in result.get("errors", ())}


def _status(result: Result, response_type: str) -> int:
    codes = _error_codes(result)
    if Code.UNAVAILABLE in codes and not result.get("data"):
        return 503
    if "data" in result or response_type != GRAPHQL_JSON or NOT_FOUND in codes:
        return 200
    return 500 if Code.INTERNAL in codes else 400


def _respond(answer: Result | list[Result], response_type: str) -> Response:
    results = answer if isinstance(answer, list) else [answer]
    for result in results:
        for code in _error_codes(result):
            GRAPHQL_ERRORS.labels(code).inc()
    if isinstance(answer, list):
        statuses = {_status(result, response_type) for result in answer}
        status = 503 if statuses == {503} else 200
    else:
        status = _status(answer, response_type)
    headers = RETRY_AFTER if status == 503 else None
    return json_response(answer, status, headers, response_type)


def _wants_page(request: Request) -> bool:
    if request.method == "POST" or "authorization" in request.headers:
        return False
    return "text/html" in request.headers.get("accept", "")


async def graphql(request: Request) -> Response:
    if _wants_page(request):
        return await graphiql_page(request)
    caller = await authorize(request, READERS)
    with request.state.graphql_gate.admit(caller.account_id) as ticket:
        params = await _read_params(request, ticket)
        async with while_client_waits(request) as stop_watching, ticket.turn:
            operations = _Operations(request, caller, before_mutation=stop_watching)
            if isinstance(params, list):
                return _respond(await operations.run_batch(params), graphql_type(request))
            return _respond(await operations.run(params), graphql_type(request))
