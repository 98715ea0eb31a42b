"""Rounds."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry

from roundlog.db.enums import ActivityOrder
from roundlog.db.queries.paging import Page
from roundlog.db.queries.rounds import ROUNDS
from roundlog.gql.context import Info
from roundlog.gql.fields import resolver
from roundlog.gql.limits import PAGE
from roundlog.gql.pagination import FILTER, After, Connection, First, OrderBy, page
from roundlog.gql.permissions import require_admin
from roundlog.gql.resolvers.common import lookup
from roundlog.gql.types.rounds import Round, RoundFilter


@strawberry.type
class RoundQueries:
    @resolver("Rounds: the model calls grouped by visitor message.", Connection[Round])
    def rounds(
        self,
        info: Info,
        filter: Annotated[RoundFilter | None, FILTER] = None,
        order_by: OrderBy = ActivityOrder.NEWEST,
        first: First = PAGE,
        after: After = None,
    ) -> Awaitable[Page[Any]]:
        if filter and filter.visitor_id is not None:
            require_admin(info)
        return page(info, ROUNDS, filter, first, after, order_by)

    round = lookup("One round.", Round, admin=True)
