"""Why a text is withheld."""


class UnreadableError(Exception):
    """A rule cannot be applied to this text."""
