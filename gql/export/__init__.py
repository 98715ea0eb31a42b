"""A list as a file. It pages through the API itself, so names and permissions are the API's."""

from roundlog.gql.export.formats import FORMATS
from roundlog.gql.export.query import LISTS
from roundlog.gql.export.stream import Export

__all__ = ["FORMATS", "LISTS", "Export"]
