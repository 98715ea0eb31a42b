"""Case folding for search. It is done here, so that matching does not depend on the database's locale."""

from unicodedata import normalize

_BETWEEN = "\n\x1f\n"


def fold(*texts: str | None) -> str | None:
    joined = _BETWEEN.join(filter(None, texts))
    if joined.isascii():
        return joined.lower() or None
    # Folding turns İ into i with a dot above, which nobody types.
    return normalize("NFKC", normalize("NFKC", joined).casefold().replace("i\u0307", "i"))


def like_pattern(search: str) -> str:
    plain = (fold(search) or "").replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
    return f"%{plain}%"
