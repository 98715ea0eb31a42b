"""Background jobs with their steps, approvals and events."""

from datetime import datetime

from ..enums import ApprovalStatus, JobStatus, JobTrigger
from .base import Metered, Recorded
from .fields import EMPTY_LIST, own_word, parent_id, record_id, sent_name, sent_names, sent_text, time
from .rules import Erasure, Readers, Scrub, Search


def child_id(job_id: str, own_id: str) -> str:
    """An id that is unique in the account, for what is unique only within its job."""
    return f"{job_id.replace('%', '%25').replace(':', '%3A')}:{own_id}"


class Job(Recorded, Metered):
    kind = "job"
    dated_by = "created_at"

    name: str = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    trigger: JobTrigger = own_word()
    status: JobStatus = own_word()
    owner: str | None = sent_name(Scrub.ID, Readers.MEMBERS, Erasure.FINDS_VISITOR, Search.SKIPPED, null=True)
    labels: list[str] = sent_names(
        Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED, db_default=EMPTY_LIST
    )
    created_at: datetime = time()
    updated_at: datetime = time()
    ended_at: datetime | None = time(null=True)
    waiting_on: str | None = sent_text(Scrub.TECHNICAL, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)
    error_text: str | None = sent_text(Scrub.TECHNICAL, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "job"


class JobStep(Recorded):
    kind = "jobStep"
    dated_by = "started_at"

    job_id: str = parent_id("job")
    name: str = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    status: JobStatus = own_word()
    started_at: datetime = time()
    updated_at: datetime = time()
    ended_at: datetime | None = time(null=True)
    summary: str | None = sent_text(Scrub.TECHNICAL, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "job_step"


class JobApproval(Recorded):
    kind = "jobApproval"
    dated_by = "requested_at"

    job_id: str = parent_id("job")
    step_id: str | None = record_id(null=True)
    status: ApprovalStatus = own_word()
    approver: str | None = sent_name(
        Scrub.ID, Readers.MEMBERS, Erasure.FINDS_VISITOR, Search.SKIPPED, null=True
    )
    requested_at: datetime = time()
    updated_at: datetime = time()
    decided_at: datetime | None = time(null=True)
    summary: str | None = sent_text(Scrub.TECHNICAL, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "job_approval"


class JobEvent(Recorded):
    kind = "jobEvent"
    dated_by = "occurred_at"

    job_id: str = parent_id("job")
    name: str = sent_name(Scrub.NAME, Readers.MEMBERS, Erasure.KEPT, Search.SKIPPED)
    occurred_at: datetime = time()
    data: str | None = sent_text(Scrub.TECHNICAL, Readers.MEMBERS, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "job_event"
