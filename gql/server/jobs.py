"""What an ingest worker does with a group of one account's requests."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple

from ...db.errors import RoundlogError, UnavailableError, WriteFailedError
from ...db.pricing import load_bundled_list
from ...db.records import parsing
from ...db.records import store as native
from ...db.records.parsing import MAX_BODY_BYTES
from ...db.records.policy import preparer_for
from ...db.records.prepare import Preparer
from .bodies import JSON, Body
from .workers import portable
lazy from ...db.traces import intake  # only the workers need it

Content = Literal["records", "traces", "logs"]

_LINES = ("application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines")

log = logging.getLogger("roundlog")


class Upload(NamedTuple):
    """One request."""

    content: Content
    media_type: str
    body: Body


class Steps(NamedTuple):
    """How uploads are stored: each is read alone, and then all are committed in one transaction."""

    read: Callable[[Preparer, Upload], Any]
    commit: Callable[[Preparer, list[Any]], Awaitable[Sequence[Any]]]


def warm_up() -> None:
    """Loads what the first request would otherwise wait for."""
    from ...db.traces import intake  # noqa: F401

    load_bundled_list()


def _read_records(preparer: Preparer, upload: Upload) -> native.Request:
    split = parsing.split_lines if upload.media_type in _LINES else parsing.split_json
    return native.read(preparer, split(upload.body.inflated(MAX_BODY_BYTES)))


def _read_otlp(preparer: Preparer, upload: Upload) -> Any:
    assert upload.content != "records"
    body = upload.body.inflated(MAX_BODY_BYTES)
    return intake.read(preparer, upload.content, body, as_json=upload.media_type == JSON)


async def _commit_otlp(preparer: Preparer, requests: list[Any]) -> Sequence[bytes]:
    return await intake.commit(preparer, requests)


RECORDS = Steps(_read_records, native.commit)
OTLP = Steps(_read_otlp, _commit_otlp)


async def _commit(steps: Steps, preparer: Preparer, requests: list[Any]) -> Sequence[Any]:
    """If one request spoils the transaction, each gets one of its own, so that only that request fails."""
    try:
        return await steps.commit(preparer, requests)
    except Exception as error:
        is_outage = isinstance(error, UnavailableError) and not isinstance(error, WriteFailedError)
        if len(requests) == 1 or is_outage:
            return [portable(error)] * len(requests)
        if not isinstance(error, RoundlogError):
            log.warning("A shared commit failed; its requests are committed one by one", exc_info=error)
    outcomes: list[Any] = []
    for request in requests:
        outcomes += await _commit(steps, preparer, [request])
    return outcomes


async def store_together(steps: Steps, preparer: Preparer, uploads: list[Upload]) -> list[Any]:
    """For each upload, its answer or the exception that it failed with."""
    outcomes: dict[int, Any] = {}
    requests: dict[int, Any] = {}
    for index, upload in enumerate(uploads):
        try:
            requests[index] = steps.read(preparer, upload)
        except Exception as error:
            outcomes[index] = portable(error)
    if requests:
        committed = await _commit(steps, preparer, list(requests.values()))
        outcomes.update(zip(requests, committed, strict=True))
    return [outcomes[index] for index in range(len(uploads))]


async def store(steps: Steps, account_id: int, uploads: list[Upload]) -> list[Any]:
    return await store_together(steps, await preparer_for(account_id), uploads)
