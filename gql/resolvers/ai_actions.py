"""Model calls."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry

from roundlog.db.enums import ActivityOrder
from roundlog.db.queries.ai_actions import AI_ACTIONS, USAGE_STATS
from roundlog.db.queries.paging import Page
from roundlog.gql.context import Info
from roundlog.gql.fields import resolver
from roundlog.gql.limits import PAGE
from roundlog.gql.pagination import FILTER, After, Connection, First, OrderBy, page
from roundlog.gql.resolvers.common import lookup, statistic
from roundlog.gql.types.ai_actions import AiAction, AiActionFilter, UsageGroup, UsageStats


@strawberry.type
class AiActionQueries:
    @resolver("Model calls, without internal stages.", Connection[AiAction])
    def ai_actions(
        self,
        info: Info,
        filter: Annotated[AiActionFilter | None, FILTER] = None,
        order_by: OrderBy = ActivityOrder.NEWEST,
        first: First = PAGE,
        after: After = None,
    ) -> Awaitable[Page[Any]]:
        return page(info, AI_ACTIONS, filter, first, after, order_by)

    ai_action = lookup("One model call.", AiAction)
    usage_stats = statistic("Attempts, tokens, cost and durations.", UsageStats, UsageGroup, USAGE_STATS)
