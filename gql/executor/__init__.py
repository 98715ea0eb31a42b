"""A breadth-first executor for Strawberry. It knows nothing of Roundlog."""

from roundlog.gql.executor.breadth_first import BreadthFirstExecutor
from roundlog.gql.executor.plan import Plan

__all__ = ["BreadthFirstExecutor", "Plan"]
