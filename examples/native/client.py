"""A client for Roundlog's native route. It needs only the standard library, so copy it into your runtime."""

import json
import logging
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

Record = dict[str, Any]

TRIES = 5
TIMEOUT_SECONDS = 30

log = logging.getLogger("roundlog")


class RoundlogError(Exception):
    pass


class Roundlog:
    def __init__(self, url: str, ingest_token: str) -> None:
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {ingest_token}", "Content-Type": "application/json"}

    def send(self, *records: Record) -> None:
        """Returns once the records are committed. If some are rejected, the others are still stored."""
        self._post("/v1/records", {"records": records})

    def mask(self, body: Any, toolkit: str | None = None) -> str | None:
        """The body's text under the account's masking rules; None if it had to be withheld."""
        masked: str | None = self._post("/v1/mask", {"toolkit": toolkit, "body": body})["body"]
        return masked

    def _post(self, path: str, content: Any) -> Any:
        """Trying again is always safe: a record that arrives twice is stored once."""
        request = Request(self._url + path, json.dumps(content).encode(), self._headers)
        for number in range(1, TRIES + 1):
            wait = 2 ** (number - 1)
            try:
                with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                    return json.load(response)
            except HTTPError as error:
                with error:
                    problem = f"{path} answered {error.code}: {error.read().decode(errors='replace')}"
                if error.code not in (502, 503, 504):
                    raise RoundlogError(problem) from None
                if (asked := error.headers.get("Retry-After", "")).isdigit():
                    wait = int(asked)
            except OSError as error:
                problem = f"{self._url} cannot be reached: {error}"
            if number < TRIES:
                log.warning("%s; trying again in %d s", problem, wait)
                time.sleep(wait)
        raise RoundlogError(problem)
