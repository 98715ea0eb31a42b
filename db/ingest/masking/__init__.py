"""An account's rules for hiding personal data in what its API answered."""

from roundlog.db.ingest.masking.masker import Masker
from roundlog.db.ingest.masking.rules import parse_rules
from roundlog.db.ingest.rewriting.edits import MASKED

__all__ = ["MASKED", "Masker", "parse_rules"]
