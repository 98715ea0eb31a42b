"""The Tortoise models. Their keys and indexes are in the migrations."""

from roundlog.db.models.accounts import Account, PriceList, Token
from roundlog.db.models.base import Metered, Owned, Recorded
from roundlog.db.models.feedback import Feedback, TriageChange
from roundlog.db.models.jobs import Job, JobApproval, JobEvent, JobStep
from roundlog.db.models.rollups import ToolRollup, UsageRollup
from roundlog.db.models.rounds import Attempt, Call, CallWords, Round
from roundlog.db.models.staging import StagedTrace
from roundlog.db.models.tool_runs import ToolRun
from roundlog.db.models.violations import Violation

__all__ = [
    "Account",
    "Attempt",
    "Call",
    "CallWords",
    "Feedback",
    "Job",
    "JobApproval",
    "JobEvent",
    "JobStep",
    "Metered",
    "Owned",
    "PriceList",
    "Recorded",
    "Round",
    "StagedTrace",
    "Token",
    "ToolRollup",
    "ToolRun",
    "TriageChange",
    "UsageRollup",
    "Violation",
]
