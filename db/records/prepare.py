"""Turns native records into rows that are safe to store.

A record's field goes into the column of the same name. Only what differs from that is written out here.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from .. import labels, models
from ..enums import Purpose
from ..models.jobs import child_id
from ..models.tables import BY_KIND
from ..pricing import Pricer
from ..redaction.credentials import scrub_id
from ..redaction.masking import Masker
from ..times import duration_ms
from ..write.cleaning import clean
from . import format as records
from .attempts import attempt_row
from .rows import call_row, tool_run_row
from .values import Headers

Values = dict[str, Any]


class Prepared(NamedTuple):
    row: models.Recorded
    attempts: Sequence[models.Attempt] = ()


def body_text(body: msgspec.Raw) -> str | None:
    """A string as it is, any other JSON value as its text."""
    data = bytes(body)
    if data == b"null":
        return None
    if data.startswith(b'"'):
        return msgspec.json.decode(data, type=str)
    return data.decode()


def _header_list(headers: Headers | None) -> str | None:
    pairs = []
    for name, sent in (headers or {}).items():
        if isinstance(sent, list):
            pairs += [(name, value) for value in sent]
        elif sent is not None:
            pairs.append((name, str(sent)))
    if not pairs:
        return None
    return msgspec.json.encode(pairs).decode()


def _round_columns(values: Values) -> None:
    values["sent_status"] = values.pop("status")
    values["sent_ended_at"] = values.pop("ended_at")


def _call_columns(record: records.Call, values: Values) -> None:
    del values["attempts"]
    values["internal"] = bool(record.internal)
    values["purpose"] = record.purpose or Purpose.OTHER
    values["tool_names"] = record.tool_names or []


def _tool_run_columns(record: records.ToolRun, values: Values) -> None:
    for name in ("attempt", "ended_at", "request", "response"):
        del values[name]
    values["toolkit"] = record.toolkit or None
    values["retry_count"] = (record.attempt or 1) - 1
    values["unnumbered"] = record.attempt is None
    if record.ended_at:
        values["duration_ms"] = duration_ms(record.started_at, record.ended_at)
    if request := record.request:
        values["has_request"] = True
        values["method"] = request.method
        values["url"] = request.url
        values["request_headers"] = _header_list(request.headers)
        values["request_body"] = body_text(request.body)
    if response := record.response:
        values["has_response"] = True
        values["http_status"] = response.status
        values["response_headers"] = _header_list(response.headers)
        values["response_body"] = body_text(response.body)


def _feedback_columns(record: records.Feedback, values: Values) -> None:
    values["reason"] = record.reason or None
    values["withdrawn"] = bool(record.withdrawn)
    if record.withdrawn:
        values["reason"] = values["comment"] = None


def _part_id(job_id: str, own_id: str) -> str:
    return child_id(scrub_id(job_id), scrub_id(own_id))


def _values(record: records.AnyRecord) -> Values:
    values = msgspec.structs.asdict(record)
    if "labels" in values:
        values["labels"] = labels.encode(values["labels"] or {})
    if isinstance(record, records.JobStep | records.JobApproval | records.JobEvent):
        values["id"] = _part_id(record.job_id, record.id)
    match record:
        case records.Round():
            _round_columns(values)
        case records.Call():
            _call_columns(record, values)
        case records.ToolRun():
            _tool_run_columns(record, values)
        case records.Feedback():
            _feedback_columns(record, values)
        case records.JobApproval(step_id=str(step_id)):
            values["step_id"] = _part_id(record.job_id, step_id)
        case records.JobEvent():
            values["data"] = body_text(record.data)
        case records.Violation():
            values["reasons"] = list(dict.fromkeys(record.reasons))
    return values


class Preparer:
    """Applies one account's rules and prices."""

    def __init__(self, account_id: int, masker: Masker, pricer: Pricer) -> None:
        self.account_id = account_id
        self.masker = masker
        self.pricer = pricer

    def rows(self, record: records.AnyRecord) -> Prepared:
        """The record's row and, for a call, its attempts."""
        table = BY_KIND[str(record.__struct_config__.tag)]
        row = table.row(account_id=self.account_id, **_values(record))
        if isinstance(record, records.ToolRun):
            return Prepared(tool_run_row(row, self.masker))
        if isinstance(record, records.Call):
            in_order = sorted(record.attempts, key=attrgetter("started_at"))
            attempts = [attempt_row(self.account_id, self.pricer, attempt) for attempt in in_order]
            return Prepared(call_row(clean(row), attempts), attempts)
        return Prepared(clean(row))
