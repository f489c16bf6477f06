"""Errors for a name that is not known."""

from collections.abc import Iterable

import numpy as np

_LISTED = 12


def unknown(lead: str, given: object, known: Iterable[object]) -> str:
    """Return a sentence that names the nearest match, and the choices if they are few."""
    from difflib import get_close_matches

    given = given.item() if isinstance(given, np.generic) else given
    choices = {str(choice): choice for choice in known}
    message = f"{lead} {given!r}."
    if nearest := get_close_matches(str(given), choices, 1, 0.5):
        message += f" Did you mean {choices[nearest[0]]!r}?"
    if 0 < len(choices) <= _LISTED:
        message += f" There are: {', '.join(map(repr, choices.values()))}."
    return message
