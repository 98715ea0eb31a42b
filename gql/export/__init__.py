"""A list as a file. It pages through the API itself, so names and permissions are the API's."""

from .formats import FORMATS
from .query import LISTS
from .stream import Chunk, Export

__all__ = ["FORMATS", "LISTS", "Chunk", "Export"]
