"""A list as a file. It pages through the API itself, so names and permissions are the API's."""

from .formats import FORMATS
from .query import LISTS
from .stream import Export

__all__ = ["FORMATS", "LISTS", "Export"]
