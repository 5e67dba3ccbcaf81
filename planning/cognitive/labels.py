"""How alike two labels look to a person: by the words that they share, whatever their endings."""

import re
from collections.abc import Iterable

# Labels that people know from other interfaces, and try on a screen that they did not foresee.
ONWARD = ("ok", "yes", "confirm", "continue", "next", "proceed", "accept", "retry", "wait")
BACK = ("back", "cancel", "close", "dismiss", "undo", "return", "no")

_FILLERS = frozenset(("a", "an", "the", "to", "of", "at", "in", "on", "is", "it", "its", "and", "or", "for", "with"))
_ENDING = re.compile(r"(?<=\w{3})(ation|ment|ing|ion|ie|ed|e|y)?s?$")
_LEAST_PREFIX = 4


def plain(name: str) -> str:
    """Two names are the same if they differ only in letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", name).casefold()


def likeness(first: str, second: str) -> float:
    """From 0 to 1: the share of all their words that have a partner in the other label."""
    ours, theirs = _stems(first), _stems(second)
    shared = sum(any(_related(a, b) for b in theirs) for a in ours)
    shared += sum(any(_related(a, b) for a in ours) for b in theirs)
    return shared / max(len(ours) + len(theirs), 1)


def nearest(labels: Iterable[str], hints: Iterable[str], least: float) -> tuple[str, str] | None:
    """The label most like any hint, and that hint. The other hints break a tie, and then the labels' order."""
    hints, best, best_scores = list(hints), None, [0.0]
    for label in labels:
        scores = [likeness(label, hint) for hint in hints]
        ranked = sorted(scores, reverse=True)
        if ranked[0] >= least and ranked > best_scores:
            best, best_scores = (label, hints[scores.index(ranked[0])]), ranked
    return best


def _stems(label: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold())
    return {_ENDING.sub("", word, count=1) for word in words if word not in _FILLERS}


def _related(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return short == long or (len(short) >= _LEAST_PREFIX and long.startswith(short))
