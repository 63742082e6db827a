"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(ValueError):
    """Something that the user can mend. The message names the cause and the fix."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    names = {str(option).casefold(): str(option) for option in known}
    if near := get_close_matches(name.casefold(), names, n=1, cutoff=0.65):
        return f"Did you mean '{names[near[0]]}'?"
    return f"Choose from: {', '.join(list(names.values())[:30])}."
