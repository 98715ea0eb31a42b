"""What is kept of spans and logs, so that a trace can be assembled again when more of it arrives."""

from roundlog.db.models.base import Owned
from roundlog.db.models.fields import key


class StagedTrace(Owned):
    trace_id: str = key(primary_key=True)

    class Meta:
        table = "staged_trace"
