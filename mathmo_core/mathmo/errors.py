"""The errors that users and adapter authors meet."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A bad file, name or option. The message says what to change."""


class Infeasible(ValueError):
    """Raised by a kind to reject an output that breaks its contract."""


class Stopped(RuntimeError):
    """The work cannot go on, through no fault of a program. Finished trials are saved."""


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest correction."""
    names = list(known)
    close = difflib.get_close_matches(name.lower(), names, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(names[:20])}."
    return InputError(f"There is no {what} named {name!r}. {advice}")


def printable(text: str) -> str:
    """On one line and without control characters, so that a name or a message cannot drive a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
