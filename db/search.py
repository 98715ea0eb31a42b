"""Text as search sees it. Folding is done here, so that matching does not depend on the database's locale."""

from collections.abc import Iterable
from string import ascii_lowercase, digits
from unicodedata import normalize

BETWEEN = "\n\x1f\n"  # keeps a match from spanning two texts

# Of a character beyond ASCII, the index keeps a letter or digit for each UTF-8 byte but the first.
_SYMBOLS = (ascii_lowercase + digits).encode()
_TO_SYMBOLS = bytes(
    byte if byte in _SYMBOLS else 32 if byte < 0x80 else _SYMBOLS[byte % len(_SYMBOLS)] for byte in range(256)
)
_FIRST_BYTES = bytes(range(0xC0, 0x100))
_MAX_PATTERNS = 8


def fold(*texts: str | None) -> str | None:
    joined = BETWEEN.join(filter(None, texts))
    if joined.isascii():
        return joined.lower() or None
    # Folding turns İ into i with a dot above, which nobody types.
    return normalize("NFKC", normalize("NFKC", joined).casefold().replace("i\u0307", "i"))


def like_pattern(search: str) -> str:
    plain = (fold(search) or "").replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return f"%{plain}%"


def _symbols(folded: bytes) -> bytes:
    return folded.translate(_TO_SYMBOLS, _FIRST_BYTES)


def index_words(folded: Iterable[bytes]) -> str:
    """Each distinct word once, in ASCII: half the work for a trigram index, in any script and locale.

    It is lossy, so it only narrows a search down.
    """
    return f" {b' '.join(set(_symbols(b' '.join(folded)).split())).decode()} "


def word_patterns(search: str) -> list[str]:
    """LIKE patterns that `index_words` matches for every text that holds the search."""
    words = f"%{_symbols((fold(search) or '').encode()).decode()}%".replace(" ", " %\n% ").split("\n")
    return sorted((word for word in words if word.strip("% ")), key=len, reverse=True)[:_MAX_PATTERNS]
