"""Key rules: the value of every field and column of a given name, in any letter case."""

from collections.abc import Collection

import re2

from ..rewriting.edits import Hit
from ..rewriting.fields import Fields
from ..rewriting.tables import Headings, Tables
from ..rewriting.views import View


def _endings(keys: Collection[str]) -> str:
    """An RE2 pattern over a view's ASCII. Upper case can have other letters: Größe, GRÖSSE."""
    spellings = {*keys, *map(str.upper, keys)}
    endings = []
    for spelling in sorted(spellings, key=len, reverse=True):
        ending = spelling.encode("ascii", "replace").decode()
        boundary = r"\b" if ending[-1].isalnum() else ""
        endings.append(re2.escape(ending) + boundary)
    return "|".join(endings)


class Keys:
    """`name` also stands for `customer.name` and `customer[name]`, but not for `file_name`."""

    def __init__(self, keys: Collection[str]) -> None:
        self._keys = {key.casefold() for key in keys}
        self._last_words = {key.split()[-1] for key in self._keys if key.strip()}
        self.fields = Fields(_endings(keys), self._is_name, whole_phrases=True)
        self._tables = Tables(Headings(_endings(keys), self._is_name, self._may_be_in))

    def find(self, view: View) -> list[Hit]:
        return self.fields.find(view) + self._tables.find(view)

    def _is_name(self, name: str) -> bool:
        name = name.casefold()
        if name in self._keys:
            return True
        last_separator = max(name.rfind("."), name.rfind("["))
        return name[last_separator + 1 :] in self._keys

    def _may_be_in(self, text: str) -> bool:
        return any(map(text.casefold().__contains__, self._last_words))
