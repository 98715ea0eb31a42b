"""The Tortoise models. Their keys and indexes are in the migrations."""

from tortoise import Model

from . import erasure, positions, rollups, signatures, sources, staging
from .accounts import Account, Token
from .attempts import Attempt
from .base import Metered, Owned, Recorded
from .calls import Call
from .feedback import Feedback, TriageChange
from .jobs import Job, JobApproval, JobEvent, JobStep
from .price_lists import PriceList
from .rounds import Round
from .tool_runs import ToolRun
from .violations import Violation

__all__ = [
    "Account",
    "Attempt",
    "Call",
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
    "Token",
    "ToolRun",
    "TriageChange",
    "Violation",
    "erasure",
    "positions",
    "rollups",
    "signatures",
    "sources",
    "staging",
]


def _tables_below(base: type[Owned]) -> list[type[Owned]]:
    found = []
    for model in base.__subclasses__():
        if not model._meta.abstract:
            found.append(model)
        found += _tables_below(model)
    return found


OWNED = _tables_below(Owned)  # every table with an account's rows

__models__: list[type[Model]] = [Account, Token, PriceList, *OWNED]  # how Tortoise finds them
