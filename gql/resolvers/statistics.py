"""The statistics."""

from collections.abc import Awaitable
from typing import Annotated, Any

import strawberry

from ...db.enums import Interval
from ...db.errors import InputError
from ...db.models.rules import Readers
from ...db.queries.statistics import definitions
from ...db.queries.statistics.definitions import LABEL, Group, Statistic, by_label
from ...db.queries.statistics.intervals import find_zone
from ...db.queries.statistics.reading import Question, Sums, read_stats
from ...db.write.rollups.upkeep import upkeep
from ..context import Info
from ..fields import argument, field
from ..permissions import require_admin
from ..types import statistics as types
from ..types.ai_actions import AiActionFilter
from ..types.common import Period, Usage
from ..types.feedback import FeedbackFilter
from ..types.jobs import AgentJobFilter
from ..types.rounds import RoundFilter
from ..types.tool_runs import ToolRunFilter
from ..types.violations import ViolationFilter

MAX_TOP = 1000

Counted = Annotated[Period, argument("What to count. Open bounds reach from the first record until now.")]
Every = Annotated[
    Interval | None, argument("A row for each, empty ones too; 2,000 at most. Left out: one for the period.")
]
Zone = Annotated[str | None, argument("The IANA zone whose calendar the intervals follow.")]
LabelName = Annotated[str | None, argument("The label's name, for `groupBy: LABEL`.")]
Top = Annotated[
    int | None,
    argument(
        f"Keeps this many keys, {MAX_TOP:,} at most, in the order of their rank over the whole period:"
        " the costliest where there is a cost, and else the most frequent."
    ),
]
GROUP_BY = argument("A row for each value that occurs in the period, in every interval.")
FILTER = argument("Counts only what the list shows under the same filter.")


def _group(info: Info, statistic: Statistic, name: str | None, label: str | None) -> Group | None:
    if name is None:
        return None
    group = statistic.groups[name]
    if statistic.listing.table.readers(group.column) is not Readers.MEMBERS:
        require_admin(info)
    return by_label(label) if group == LABEL else group


def _statistic(description: str, type: Any, group_type: Any, filter_type: Any, statistic: Statistic) -> Any:
    def resolve(
        info: Info,
        period: Counted,
        interval: Every = None,
        time_zone: Zone = "UTC",
        group_by: Annotated[group_type | None, GROUP_BY] = None,
        filter: Annotated[filter_type | None, FILTER] = None,
        label: LabelName = None,
        top: Top = None,
    ) -> Awaitable[list[Sums]]:
        if top is not None and not 1 <= top <= MAX_TOP:
            raise InputError(f"`top` must be between 1 and {MAX_TOP:,}.")
        context = info.context
        question = Question(
            statistic,
            period,
            interval,
            zone=find_zone(time_zone or "UTC"),
            group=_group(info, statistic, group_by, label),
            filter=vars(filter) if filter else {},
            top=top,
            wanted=context.attributes_of(type.__name__) | context.attributes_of(Usage.__name__),
            is_admin=context.is_admin,
        )
        upkeep.want(context.caller.account_id, statistic.source, question.zone)
        return read_stats(context.reader, question)

    declared = field(description, resolver=resolve, graphql_type=list[type])
    if LABEL not in statistic.groups.values():
        declared.arguments = [each for each in declared.arguments if each.python_name != "label"]
    return declared


@strawberry.type
class StatisticQueries:
    round_stats = _statistic(
        "Rounds, failures, retries, cost and durations.",
        types.RoundStats,
        types.RoundGroup,
        RoundFilter,
        definitions.ROUND_STATS,
    )
    usage_stats = _statistic(
        "The attempts of the matching calls, with tokens, cost and durations."
        " The filter's `models` and `providers` choose among those attempts.",
        types.UsageStats,
        types.UsageGroup,
        AiActionFilter,
        definitions.USAGE_STATS,
    )
    tool_stats = _statistic(
        "Tool runs, failures, retries and durations.",
        types.ToolStats,
        types.ToolGroup,
        ToolRunFilter,
        definitions.TOOL_STATS,
    )
    feedback_stats = _statistic(
        "Thumbs up and down.",
        types.FeedbackStats,
        types.FeedbackGroup,
        FeedbackFilter,
        definitions.FEEDBACK_STATS,
    )
    job_stats = _statistic(
        "Jobs and their cost.", types.JobStats, types.JobGroup, AgentJobFilter, definitions.JOB_STATS
    )
    violation_stats = _statistic(
        "Blocked messages.",
        types.ViolationStats,
        types.ViolationGroup,
        ViolationFilter,
        definitions.VIOLATION_STATS,
    )
