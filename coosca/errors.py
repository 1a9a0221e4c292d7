"""The errors that users are meant to read. Anything else is a bug in coosca."""

from collections.abc import Iterable
from difflib import get_close_matches


class CooscaError(Exception):
    """coosca cannot do what was asked. The message says what is wrong, where, and the mend."""


class DesignError(CooscaError):
    """The parts of a design do not fit together."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all."""
    names = sorted(known)
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
