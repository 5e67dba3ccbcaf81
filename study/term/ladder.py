"""Whether to try another rung, by rules of thumb that the page shows with their evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from gazearm.study.log.observations import PROMPTING
from gazearm.study.term.rungs import Level, Rung
from gazearm.study.term.tally import Tally, total
from gazearm.study.term.visits import Visit

LEAST_MINUTES = 2
VISITS_TO_GO_UP, VISITS_TO_GO_DOWN = 3, 2
_ENGAGED_SHARE = 0.6
_CHOICES, _CHOICES_A_MINUTE, _FEW_CHOICES_A_MINUTE = 10, 1.0, 0.5
_SIDE_SHARE = 0.2
_REACHES = 3

Way = Literal["up", "down", "stay", "top", "wait"]


class Finding(NamedTuple):
    text: str
    met: bool | None  # None where the question does not arise


_MOOT = Finding("–", None)


@dataclass(frozen=True)
class Suggestion:
    way: Way
    rung: Rung
    other: Rung | None  # the one to try
    days: list[date]
    evidence: dict[str, list[Finding]]  # by sign of readiness, a finding for each day
    reason: str = ""  # for going down


def _engaged(tally: Tally, visit: Visit) -> Finding:
    percent = round(100 * tally.engaged_s / tally.control_s)
    return Finding(f"{percent}%", percent >= 100 * _ENGAGED_SHARE)


def _chooses(tally: Tally, visit: Visit) -> Finding:
    minutes = tally.control_s / 60
    return Finding(f"{tally.choices} in {minutes:.0f} min", tally.choices >= max(_CHOICES, _CHOICES_A_MINUTE * minutes))


def _both_sides(tally: Tally, visit: Visit) -> Finding:
    sided = tally.left + tally.right
    met = sided > 0 and min(tally.left, tally.right) >= _SIDE_SHARE * sided - 1e-9
    return Finding(f"{tally.left} left, {tally.right} right", met)


def _reaches(tally: Tally, visit: Visit) -> Finding:
    return Finding(str(tally.reaches), tally.reaches >= _REACHES) if _could_reach(tally) else _MOOT


def _unaided(tally: Tally, visit: Visit) -> Finding:
    most = max(visit.prompting, key=list(PROMPTING).index, default=None)
    return Finding(PROMPTING[most].lower(), most != "physical") if most else _MOOT


def _could_reach(tally: Tally) -> bool:
    return tally.with_objects_s >= 60 * LEAST_MINUTES


_Sign = Callable[[Tally, Visit], Finding]
# Each with the lowest and highest levels at which it is looked for.
_SIGNS: dict[str, tuple[_Sign, Level, Level]] = {
    f"Engaged for at least {_ENGAGED_SHARE:.0%} of the time": (_engaged, Level.PLAY, Level.POINT),
    f"At least {_CHOICES} choices, and one a minute": (_chooses, Level.PLAY, Level.POINT),
    "At least one choice in five on each side": (_both_sides, Level.TWO_PICTURES, Level.EIGHT_ARROWS),
    f"At least {_REACHES} reaches": (_reaches, Level.FOUR_ARROWS, Level.POINT),
    "Manages without physical help": (_unaided, Level.PLAY, Level.POINT),
}
_TWO_PICTURES, _FOUR, _EIGHT = (Rung.of("steer", count) for count in (2, 4, 8))
_BELOW_AND_ABOVE = {
    Level.PLAY: (None, _TWO_PICTURES),
    Level.TWO_PICTURES: (Rung.of("play", 8), _FOUR),
    Level.MORE_PICTURES: (_TWO_PICTURES, _FOUR),
    Level.FOUR_ARROWS: (_TWO_PICTURES, _EIGHT),
    Level.EIGHT_ARROWS: (_FOUR, Rung.of("point", 8)),
    Level.POINT: (_EIGHT, None),
}


def suggestion(visits: Sequence[Visit]) -> Suggestion | None:
    """About the hardest rung that the latest visit gave a fair try. None if no visit has given any that."""
    tried = [(visit, rungs) for visit in visits if (rungs := _fair_tries(visit))]
    if not tried:
        return None
    latest, level = tried[-1][0], max(tried[-1][1])
    rung = max((each for each in latest.rungs_s if each.level is level), key=latest.rungs_s.__getitem__)
    recent = [(visit, rungs[level]) for visit, rungs in tried[-2 * VISITS_TO_GO_UP :] if level in rungs]
    recent = recent[-VISITS_TO_GO_UP:]
    findings = {
        words: [sign(tally, visit) for visit, tally in recent]
        for words, (sign, lowest, highest) in _SIGNS.items()
        if lowest <= level <= highest
    }
    evidence = {words: found for words, found in findings.items() if set(found) != {_MOOT}}
    days, tallies = [visit.day for visit, _ in recent], [tally for _, tally in recent]
    below, above = _BELOW_AND_ABOVE[level]
    if level >= Level.FOUR_ARROWS and not total(tallies).tells_height:  # the higher rungs need up and down
        above = None
    if below and (reason := _struggle(level, tallies[-VISITS_TO_GO_DOWN:])):
        return Suggestion("down", rung, below, days, evidence, reason)
    if len(recent) < VISITS_TO_GO_UP:
        return Suggestion("wait", rung, None, days, evidence)
    if any(finding.met is False for found in evidence.values() for finding in found):
        return Suggestion("stay", rung, None, days, evidence)
    return Suggestion("up" if above else "top", rung, above, days, evidence)


def _fair_tries(visit: Visit) -> dict[Level, Tally]:
    levels = {rung.level for rung, _ in visit.done}
    spent = {level: total(each for (rung, _), each in visit.done.items() if rung.level is level) for level in levels}
    return {level: tally for level, tally in spent.items() if tally.control_s >= 60 * LEAST_MINUTES}


def _struggle(level: Level, tallies: list[Tally]) -> str:
    if len(tallies) < VISITS_TO_GO_DOWN:
        return ""
    if all(tally.choices < _FEW_CHOICES_A_MINUTE * tally.control_s / 60 for tally in tallies):
        return "there was less than one choice every two minutes"
    if level >= Level.FOUR_ARROWS and all(_could_reach(tally) and not tally.reaches for tally in tallies):
        return "the arm was not brought to any object"
    return ""
