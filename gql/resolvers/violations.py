"""Blocked messages."""

import strawberry

from roundlog.db.queries.violations import VIOLATION_STATS, VIOLATIONS
from roundlog.gql.resolvers.common import lookup, newest_first, statistic
from roundlog.gql.types.violations import Violation, ViolationFilter, ViolationGroup, ViolationStats


@strawberry.type
class ViolationQueries:
    violations = newest_first("Blocked messages, newest first.", Violation, ViolationFilter, VIOLATIONS)
    violation = lookup("One violation.", Violation)
    violation_stats = statistic("Blocked messages.", ViolationStats, ViolationGroup, VIOLATION_STATS)
