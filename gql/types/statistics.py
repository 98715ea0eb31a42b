"""The rows of the statistics, and what they can be grouped by."""

from datetime import datetime
from decimal import Decimal
from enum import auto

import strawberry
from strawberry import Parent

from ...db.enums import Word
from ...db.queries.statistics.reading import Sums
from ..fields import field, publish_enum, resolver
from ..scalars import Long
from .common import Usage, usage_field

_LABEL = "The value of the label that `label` names."
_WIDGET = "The widget of the round."


@strawberry.type
class Stats:
    start: datetime = field("When the interval begins; with no interval, when the period does.")
    key: str | None = field(
        "The value that the row is grouped by. Null without `groupBy`, or for records that lack it."
    )


@strawberry.type
class TimedStats(Stats):
    duration_p50_ms: Long | None = field(
        "The median duration in milliseconds, within 5%. Null if nothing was timed."
    )
    duration_p95_ms: Long | None = field(
        "The 95th percentile of the durations in milliseconds, within 5%. Null if nothing was timed."
    )


class RoundGroup(Word):
    STATUS = auto()
    WIDGET = auto()
    LABEL = auto()
    MODEL = auto()
    CONVERSATION = auto()
    VISITOR = auto()


publish_enum(
    RoundGroup,
    "What to group rounds by.",
    STATUS="How the round ended, or that it is running.",
    WIDGET="The widget.",
    LABEL=_LABEL,
    MODEL="The models of its attempts. A round with several counts under each.",
    CONVERSATION="The conversation. With `top`, rounds that have none are left out.",
    VISITOR="The visitor, for admins only. With `top`, rounds that have none are left out.",
)


@strawberry.type(description="The rounds that began in one interval.")
class RoundStats(TimedStats):
    count: Long = field("All rounds.")
    failed_count: Long = field("The rounds that failed.")
    retried_count: Long = field("The rounds in which a call took more than one attempt.")
    fallback_count: Long = field("The rounds in which a call moved to another model.")
    usage: Usage = usage_field("The tokens and cost of their calls, whenever those ran.")


class UsageGroup(Word):
    MODEL = auto()
    PROVIDER = auto()
    AGENT = auto()
    PURPOSE = auto()
    STATUS = auto()
    WIDGET = auto()
    LABEL = auto()


publish_enum(
    UsageGroup,
    "What to group attempts by.",
    MODEL="The attempt's own model.",
    PROVIDER="The attempt's own provider.",
    AGENT="The agent that made the call.",
    PURPOSE="The call's purpose.",
    STATUS="How the call ended.",
    WIDGET=_WIDGET,
    LABEL=_LABEL,
)


@strawberry.type(
    description="The attempts that began in one interval. Only the `internal…` fields have internal stages."
)
class UsageStats(TimedStats):
    attempt_count: Long = field("All attempts.")
    failed_attempt_count: Long = field("The attempts that failed.")
    usage: Usage = usage_field("Their tokens and cost.")
    internal_unpriced_attempt_count: Long = field(
        "Attempts of internal stages that used tokens but have no price; `internalCostUsd` lacks them."
    )

    @resolver(
        "What the platform's own stages cost on top. Null if none of their attempts has a price.",
        reads=("internal_cost_usd", "internal_priced_attempt_count"),
    )
    @staticmethod
    def internal_cost_usd(sums: Parent[Sums]) -> Decimal | None:
        cost: Decimal = sums.internal_cost_usd
        return cost if sums.internal_priced_attempt_count else None


class ToolGroup(Word):
    TOOL = auto()
    TOOLKIT = auto()
    STATUS = auto()
    HTTP_STATUS = auto()
    FAILURE_KIND = auto()
    WIDGET = auto()
    LABEL = auto()


publish_enum(
    ToolGroup,
    "What to group tool runs by.",
    TOOL="The tool's name.",
    TOOLKIT="The toolkit.",
    STATUS="How the run ended.",
    HTTP_STATUS="The response's status.",
    FAILURE_KIND="How the run failed.",
    WIDGET=_WIDGET,
    LABEL=_LABEL,
)


@strawberry.type(description="The tool runs that began in one interval.")
class ToolStats(TimedStats):
    run_count: Long = field("All runs, retries included.")
    failed_count: Long = field("The runs that failed: the sum of the four kinds.")
    rejected_count: Long = field("Failures in which the API answered with an error.")
    timeout_count: Long = field("Failures in which the API did not answer in time.")
    not_sent_count: Long = field("Failures in which the request never reached the API.")
    other_failure_count: Long = field("Failures of another or unknown kind.")
    retry_count: Long = field("The runs that were retries.")
    rescued_count: Long = field("The retries that succeeded.")

    @resolver(
        "The share of runs that failed, from 0 to 1. Null if there are no runs.",
        reads=("failed_count", "run_count"),
    )
    def failed_share(self) -> float | None:
        return self.failed_count / self.run_count if self.run_count else None


class FeedbackGroup(Word):
    REASON = auto()
    TRIAGE_STATE = auto()
    MODEL = auto()
    WIDGET = auto()
    LABEL = auto()
    TOOL = auto()
    ASSIGNEE = auto()


publish_enum(
    FeedbackGroup,
    "What to group ratings by.",
    REASON="The reason that the visitor picked.",
    TRIAGE_STATE="The present triage state.",
    MODEL="The model that wrote the rated answer, which the filter `answerModels` takes.",
    WIDGET=_WIDGET,
    LABEL=_LABEL,
    TOOL="The tools whose results the rated call got. A rating with several counts under each.",
    ASSIGNEE="Who the rating is assigned to.",
)


@strawberry.type(description="The ratings that were created in one interval.")
class FeedbackStats(Stats):
    count: Long = field("All ratings.")
    up_count: Long = field("Thumbs up.")
    down_count: Long = field("Thumbs down.")

    @resolver(
        "The share of thumbs down, from 0 to 1. Null if there are no ratings.", reads=("down_count", "count")
    )
    def down_share(self) -> float | None:
        return self.down_count / self.count if self.count else None


class JobGroup(Word):
    STATUS = auto()
    TRIGGER = auto()
    OWNER = auto()
    NAME = auto()
    LABEL = auto()


publish_enum(
    JobGroup,
    "What to group jobs by.",
    STATUS="The present state.",
    TRIGGER="What started them.",
    OWNER="The owner.",
    NAME="The job's name.",
    LABEL=_LABEL,
)


@strawberry.type(description="The jobs that were created in one interval.")
class JobStats(Stats):
    count: Long = field("All jobs.")
    succeeded_count: Long = field("The jobs that have succeeded.")
    failed_count: Long = field("The jobs that have failed.")
    usage: Usage = usage_field("The tokens and cost of their calls, whenever those ran.")


class ViolationGroup(Word):
    REASON = auto()
    POLICY_VERSION = auto()


publish_enum(
    ViolationGroup,
    "What to group violations by.",
    REASON="The reason. A violation with several counts under each.",
    POLICY_VERSION="The version of the rules.",
)


@strawberry.type(description="The messages that were blocked in one interval.")
class ViolationStats(Stats):
    count: Long = field("The number of violations.")
