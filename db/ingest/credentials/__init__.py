"""Keeps credentials out of everything that is stored or logged."""

from roundlog.db.ingest.credentials.scrubber import Scrubber, scrub
from roundlog.db.ingest.rewriting.edits import REDACTED

__all__ = ["REDACTED", "Scrubber", "scrub"]
