"""What erasure must remember where no row can."""

from datetime import datetime

from .base import Owned
from .fields import record_id, time


class ErasureMark(Owned):
    """A record that was erased and has no row, or the account's retention. It blanks what arrives later."""

    key: str = record_id(primary_key=True)  # the record's public id; empty for retention
    before: datetime | None = time(null=True)  # for retention: older records keep no texts

    class Meta:
        table = "erasure_mark"
