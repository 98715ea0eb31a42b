"""The index behind the search of rounds and calls."""

from datetime import datetime

from .base import Owned
from .calls import Call
from .fields import integer, record_id, sent_bytes, time
from .rounds import Round
from .rules import Erasure, Readers, Scrub, Search

# The records whose texts are long, each with the column that names its group.
GROUP_COLUMNS = {Round.kind: "id", Call.kind: "group_id"}


class Signature(Owned):
    """Some texts of a round and its calls, as `db.search` reduces them. No text can be read from it.

    It is filed under the quarter hour in which their call began, and under that of their round, so that
    either list can be searched a stretch at a time. These are nearly always the same.
    """

    group_id: str = record_id(primary_key=True)  # not unique: the migration drops the constraint
    quarter: datetime = time()
    size: int = integer()
    bits: bytes = sent_bytes(Scrub.COPIED, Readers.NOBODY, Erasure.TAKEN, Search.SKIPPED)

    class Meta:
        table = "signature"
