"""Background jobs."""

import strawberry

from roundlog.db.queries.jobs import JOB_STATS, JOBS
from roundlog.gql.resolvers.common import lookup, newest_first, statistic
from roundlog.gql.types.jobs import AgentJob, AgentJobFilter, JobGroup, JobStats


@strawberry.type
class JobQueries:
    agent_jobs = newest_first("Background jobs, newest first.", AgentJob, AgentJobFilter, JOBS)
    agent_job = lookup("One job.", AgentJob)
    job_stats = statistic("Jobs and their cost.", JobStats, JobGroup, JOB_STATS)
