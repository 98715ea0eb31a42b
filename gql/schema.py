"""The schema, and the one way to run a query on it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import strawberry
from graphql import ExecutionResult as CoreResult
from graphql import GraphQLError, specified_rules
from strawberry.extensions import DisableValidation, SchemaExtension
from strawberry.schema.config import StrawberryConfig
from strawberry.types import ExecutionResult
from strawberry.types.base import StrawberryObjectDefinition
from strawberry.types.field import StrawberryField

from .context import Context
from .errors import Code, add_codes, format_error
from .limits import LimitedExecutor
from .permissions import guard_filters
from .resolvers.ai_actions import AiActionQueries
from .resolvers.feedback import FeedbackQueries
from .resolvers.filter_values import FilterValueQueries
from .resolvers.jobs import JobQueries
from .resolvers.node import NodeQueries
from .resolvers.rounds import RoundQueries
from .resolvers.sources import SourceQueries
from .resolvers.statistics import StatisticQueries
from .resolvers.tool_runs import ToolRunQueries
from .resolvers.triage import Mutation
from .resolvers.violations import ViolationQueries
from .scalars import SCALARS

Extension = type[SchemaExtension] | Callable[[], SchemaExtension]

_CHECKED_RULES = frozenset(specified_rules)
# Strawberry gets this in place of a text that it must not parse, so that extensions still see the refusal.
_STAND_IN = "{ __typename }"


@strawberry.type(description="What the assistant of the caller's account did.")
class Query(
    SourceQueries,
    FilterValueQueries,
    StatisticQueries,
    ViolationQueries,
    JobQueries,
    ToolRunQueries,
    RoundQueries,
    AiActionQueries,
    FeedbackQueries,
    NodeQueries,
):
    pass


class _UseDocument(SchemaExtension):
    """Spares Strawberry the work that the cached document has done. It runs after all other extensions."""

    def on_operation(self) -> Iterator[None]:
        execution = self.execution_context
        document = execution.context.document
        if document.errors and execution.query == _STAND_IN:
            execution.result = CoreResult(None, list(document.errors))  # so nothing is executed
        elif execution.query == document.text and execution.graphql_document is None:
            if not execution.parse_options:  # such as a limit on tokens
                execution.graphql_document = document.node
            if document.errors:
                execution.pre_execution_errors = list(document.errors)
            else:
                added_rules = [rule for rule in execution.validation_rules if rule not in _CHECKED_RULES]
                execution.validation_rules = tuple(added_rules)
        yield


class Schema(strawberry.Schema):
    def __init__(self, extensions: Sequence[Extension] = (), query: type = Query) -> None:
        super().__init__(
            query,
            Mutation,
            extensions=[*extensions, _UseDocument],
            execution_context_class=LimitedExecutor,
            config=StrawberryConfig(scalar_map=SCALARS),
        )
        if any(isinstance(extension, DisableValidation) for extension in self.get_extensions()):
            raise ValueError("DisableValidation cannot be used: the limits hold only for valid queries.")
        self.graphql_schema = self._schema  # graphql-core's

    def get_fields(self, type_definition: StrawberryObjectDefinition) -> list[StrawberryField]:
        for field in type_definition.fields:
            guard_filters(field)
        return type_definition.fields

    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """Runs before an extension can mask an error. Strawberry's own would log the query's text."""
        add_codes(errors, execution_context.context.request_id)


schema = Schema(extensions=[])  # Strawberry's extensions go here
graphql_schema = schema.graphql_schema


def _response(result: ExecutionResult) -> dict[str, Any]:
    response: dict[str, Any] = {"extensions": result.extensions} if result.extensions else {}
    if not result.errors:
        return {"data": result.data, **response}
    errors = [format_error(error) for error in result.errors]
    for error in errors:
        if error["extensions"]["code"] is Code.QUERY_TOO_COMPLEX:
            return {"errors": [error], **response}
    if any("path" in error for error in errors):
        return {"data": result.data, "errors": errors, **response}
    return {"errors": errors, **response}


async def execute(
    context: Context,
    variables: dict[str, Any] | None = None,
    operation_name: str | None = None,
    request_id: str = "",
    schema: Schema = schema,
) -> dict[str, Any]:
    """The response. It has no `data` if the request was refused as a whole."""
    document = context.document
    text = document.text
    if document.errors and not document.has_operation(operation_name):
        text = _STAND_IN
        operation_name = None
    context.request_id = request_id
    try:
        result = await schema.execute(text, variables, context, operation_name=operation_name)
    finally:
        context.end()
    return _response(result)
