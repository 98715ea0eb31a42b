"""Ratings."""

import strawberry

from roundlog.db.queries.feedback import FEEDBACK_STATS, FEEDBACKS
from roundlog.gql.resolvers.common import lookup, newest_first, statistic
from roundlog.gql.types.feedback import Feedback, FeedbackFilter, FeedbackGroup, FeedbackStats


@strawberry.type
class FeedbackQueries:
    feedbacks = newest_first("Visitors' ratings, newest first.", Feedback, FeedbackFilter, FEEDBACKS)
    feedback = lookup("One rating.", Feedback)
    feedback_stats = statistic("Thumbs up and down.", FeedbackStats, FeedbackGroup, FEEDBACK_STATS)
