"""The senders of traces."""

import strawberry

from ...db.queries import sources as queries
from ..context import Info
from ..fields import resolver
from ..types.sources import Source, SourceProblem


def _problem(stored: queries.Problem) -> SourceProblem:
    return SourceProblem(kind=stored.kind, count=stored.amount, hint=stored.hint)


def _source(stored: queries.Source) -> Source:
    return Source(
        service=stored.service,
        scope=stored.scope,
        version=stored.version,
        last_seen_at=stored.last_seen_at,
        span_count=stored.span_count,
        problems=[_problem(problem) for problem in stored.problems],
    )


@strawberry.type
class SourceQueries:
    @resolver(f"What has sent traces in the last seven days: the {queries.MAX_SOURCES} latest, newest first.")
    async def sources(self, info: Info) -> list[Source]:
        return [_source(stored) for stored in await queries.read_sources(info.context.reader)]
