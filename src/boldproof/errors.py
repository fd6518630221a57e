"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something a user gave cannot be used. The message names the cause and the fix.

    Commands and jobs print it without a traceback.
    """


def suggest(found: object, valid: Iterable[object]) -> str:
    """A sentence that names the valid choice nearest to `found`, or lists them all."""
    names = {str(name).lower(): str(name) for name in valid}
    nearest = difflib.get_close_matches(str(found).lower(), names, n=1)
    if nearest:
        return f"Did you mean '{names[nearest[0]]}'?"
    return f"Choose from: {', '.join(names.values())}."
