"""Pieces of diagnostic messages."""

from collections.abc import Iterable

_MAX_QUOTED = 160
_MIN_SIMILARITY = 0.6


def quoted(text: str) -> str:
    """The user's text on one line, cut short where it would swamp the message."""
    return repr(text if len(text) <= _MAX_QUOTED else text[:_MAX_QUOTED] + "...")


def nearest(text: str, options: Iterable[str]) -> str | None:
    # Imported late: a design without mistakes never needs it.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = process.extractOne(
        text,
        sorted(options),
        scorer=OSA.normalized_similarity,
        processor=str.lower,
        score_cutoff=_MIN_SIMILARITY,
    )
    return found[0] if found else None


def did_you_mean(text: str, options: Iterable[str]) -> str:
    """The end of a message, or nothing when no option is near."""
    option = nearest(text, options)
    return f"; did you mean {quoted(option)}?" if option else ""
