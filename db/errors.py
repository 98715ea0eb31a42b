"""Errors whose message is written for the person who caused or can mend them."""


class RoundlogError(Exception):
    """Its message is one plain sentence, safe to show to the caller."""


class InputError(RoundlogError):
    """The input is wrong, and sending it again will not help."""


class ForbiddenError(RoundlogError):
    """The caller is known, but their role does not allow this."""


class TooLargeError(RoundlogError):
    """The input, or what it asks for, is past a stated limit."""


class UnavailableError(RoundlogError):
    """Something that Roundlog needs is away or busy; the same request may succeed later."""


class WriteFailedError(UnavailableError):
    """The database answers, but a write has failed at each try. The cause may lie in one of its records."""
