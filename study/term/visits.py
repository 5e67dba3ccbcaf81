"""A person's visits: all that they did on one day, in however many turns, sessions and logs."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gazearm.errors import InputError
from gazearm.study.log.observations import Level, Note, Observed, Prompting, Rating, Score
from gazearm.study.log.reader import Log, open_log
from gazearm.study.term.holdings import spellings
from gazearm.study.term.rungs import Rung
from gazearm.study.term.stints import Clock, Segment, clocks, segments_of, stints
from gazearm.study.term.tally import Tally, total

_SHOWN: dict[str, type[Observed]] = {model.kind: model for model in (Note, Prompting, Rating)}


@dataclass
class Visit:
    day: date
    done: dict[tuple[Rung, str], Tally] = field(default_factory=dict)  # by rung and activity, in order
    notes: list[str] = field(default_factory=list)
    prompting: list[Level] = field(default_factory=list)  # each change
    ratings: dict[str, Score] = field(default_factory=dict)  # by goal

    @cached_property
    def tally(self) -> Tally:
        return total(self.done.values())

    @property
    def main_rung(self) -> Rung | None:
        spent_s = Counter[Rung]()
        for (rung, _), tally in self.done.items():
            spent_s.update({rung: tally.control_s})
        return spent_s.most_common(1)[0][0] if spent_s else None


class Entry(NamedTuple):
    clock: Clock
    t: float
    kind: str
    day: date
    observed: Observed | None  # None for the kinds that a page does not show


@dataclass
class Index:
    """What some logs hold of a person. Whatever is in several copies of a log is listed once, at its longest."""

    segments: dict[tuple[Clock, float], tuple[Path, Segment]] = field(default_factory=dict)
    entries: dict[Entry, None] = field(default_factory=dict)  # in the order that they were logged

    def add(self, path: Path, name: str) -> bool:
        """Whether the log held anything new."""
        known, is_new = len(self.entries), False
        with _reading(path) as log:
            by_session = clocks(log)
            for participant in spellings(log, name):
                for row in log.rows("SELECT * FROM entries WHERE participant = ? ORDER BY id", participant):
                    clock, model = by_session[row["session"]], _SHOWN.get(row["kind"])
                    observed = model.model_validate_json(row["data"]) if model else None
                    self.entries[Entry(clock, row["t"], row["kind"], clock.at(row["t"]).date(), observed)] = None
                for segment in segments_of(log, participant):
                    if segment.key not in self.segments or segment.last_tick > self.segments[segment.key][1].last_tick:
                        self.segments[segment.key], is_new = (path, segment), True
        return is_new or len(self.entries) > known

    def overlaps(self, other: "Index") -> bool:
        return bool(self.segments.keys() & other.segments.keys() or self.entries.keys() & other.entries.keys())


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[Log]:
    try:
        with open_log(path) as log:
            yield log
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} has been changed since gazearm wrote it. Restore it from a copy.") from error


def read_visits(name: str, logs: Iterable[Path]) -> tuple[list[Visit], list[str]]:
    """In order of date, and why any log could not be read to its end."""
    index, visits, troubles = Index(), dict[date, Visit](), dict[Path, str]()
    for path in logs:
        try:
            index.add(path, name)
        except InputError as error:
            troubles[path] = str(error)
    for path, turns in itertools.groupby(
        sorted(index.segments.values(), key=lambda each: each[1].key), key=lambda each: each[0]
    ):
        try:
            with _reading(path) as log:
                for _, segment in turns:
                    for (day, rung, activity), tally in stints(log, segment).items():
                        done = visits.setdefault(day, Visit(day)).done
                        done[rung, activity] = total([done.get((rung, activity), Tally()), tally])
        except InputError as error:
            troubles[path] = str(error)
    for entry in sorted(index.entries, key=lambda entry: entry.clock.at(entry.t)):
        _observe(visits, entry)
    return [visits[day] for day in sorted(visits)], list(troubles.values())


def _observe(visits: dict[date, Visit], entry: Entry) -> None:
    if (observed := entry.observed) is None:
        return
    visit = visits.setdefault(entry.day, Visit(entry.day))
    if isinstance(observed, Note):
        visit.notes.append(observed.text)
    elif isinstance(observed, Prompting) and observed.level not in visit.prompting[-1:]:
        visit.prompting.append(observed.level)
    elif isinstance(observed, Rating):
        visit.ratings[observed.goal] = observed.score
