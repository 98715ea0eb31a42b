"""The list of violations, and their statistics."""

from roundlog.db import tables
from roundlog.db.queries.filters import search
from roundlog.db.queries.paging import Listing
from roundlog.db.queries.stats import Group, Statistic

VIOLATIONS = Listing(
    tables.VIOLATIONS,
    "occurred_at",
    {"reasons": "reasons__overlap", "policy_versions": "policy_version__in", "search": search},
)

VIOLATION_STATS = Statistic(
    tables.VIOLATIONS,
    "occurred_at",
    {"count": "1"},
    {
        "REASON": Group("reason", "LEFT JOIN LATERAL unnest(reasons) AS reason ON true"),
        "POLICY_VERSION": Group("policy_version"),
    },
)
