"""A person's visits: all that they did on one day, in however many turns, sessions and logs."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gazearm.errors import InputError
from gazearm.study.design.questions import folded
from gazearm.study.log.observations import Level, Note, Observed, Prompting, Rating, Score
from gazearm.study.term.holdings import reading, spellings
from gazearm.study.term.rungs import Rung
from gazearm.study.term.stints import Clock, Segment, clocks, segments_of, stints
from gazearm.study.term.tally import Tally, total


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
        return max(self.rungs_s, key=self.rungs_s.__getitem__, default=None)

    @cached_property
    def rungs_s(self) -> dict[Rung, float]:
        spent_s = dict.fromkeys((rung for rung, _ in self.done), 0.0)
        for (rung, _), tally in self.done.items():
            spent_s[rung] += tally.control_s
        return spent_s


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
        with reading(path) as log:
            by_session = clocks(log)
            for participant in spellings(log, name):
                for row in log.rows("SELECT * FROM entries WHERE participant = ? ORDER BY id", participant):
                    clock, observed = by_session[row["session"]], _observed(row["kind"], row["data"])
                    self.entries[Entry(clock, row["t"], row["kind"], clock.at(row["t"]).date(), observed)] = None
                for segment in segments_of(log, participant):
                    if segment.key not in self.segments or segment.last_tick > self.segments[segment.key][1].last_tick:
                        self.segments[segment.key], is_new = (path, segment), True
        return is_new or len(self.entries) > known

    def overlaps(self, other: "Index") -> bool:
        return bool(self.segments.keys() & other.segments.keys() or self.entries.keys() & other.entries.keys())


def _observed(kind: str, data: str) -> Observed | None:
    if kind == Note.kind:  # a study has its own limits on a note
        text = str(json.loads(data)["text"]).strip()
        return Note.model_construct(text=text) if text else None
    models = (model for model in (Prompting, Rating) if model.kind == kind)
    return next((model.model_validate_json(data) for model in models), None)


def read_visits(name: str, logs: Iterable[Path]) -> tuple[list[Visit], list[str]]:
    """In order of date, and why any log could not be read to its end."""
    index, visits, troubles = Index(), dict[date, Visit](), dict[Path, str]()
    for path in logs:
        try:
            index.add(path, name)
        except InputError as error:
            troubles[path] = str(error)
    in_order = (index.segments[key] for key in sorted(index.segments))
    for path, turns in itertools.groupby(in_order, key=lambda each: each[0]):
        try:
            with reading(path) as log:
                for _, segment in turns:
                    for (day, rung, activity), tally in stints(log, segment).items():
                        visits.setdefault(day, Visit(day)).done.setdefault((rung, activity), Tally()).add(tally)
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
        goal = next((goal for goal in visit.ratings if folded(goal) == folded(observed.goal)), observed.goal)
        visit.ratings[goal] = observed.score
