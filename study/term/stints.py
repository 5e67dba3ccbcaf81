"""Counting what a person did in one segment of a log, from its ticks alone, so that every log has these figures."""

import json
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from gazearm.control.messages import LONGEST_ACTION_S, STOPS_WITHIN_S
from gazearm.control.play.playset import FINISHED, MORE
from gazearm.study.log.observations import Playing
from gazearm.study.log.reader import Log
from gazearm.study.term.reaches import Reaches
from gazearm.study.term.rungs import Level, Rung, rung_in_use
from gazearm.study.term.tally import Tally

BLINK_S = 1.0
_EDGE = 0.1  # of a screen: a look at something on its edge may be read this far outside it
_LONGEST_TICK_S = 1.0  # after a longer gap, the computer was asleep
# Ten ticks a second are enough to time by. Every order and event is read.
_SAMPLED = """
SELECT t, timed, t - gaze_t, gaze_u, gaze_v, moving, x, y, objects, orders, events, tick FROM ticks
WHERE segment = ? AND tick BETWEEN ? AND ? AND (tick % 3 = 0 OR tick = ? OR orders NOT NULL OR events NOT NULL)
ORDER BY tick
"""
_RESTARTS_THE_WAIT = {"selected", "pressed", "arrived", "picked", "placed", "cue_followed", "cue_ignored"}


class Stint(NamedTuple):
    """What stayed the same while a tally was kept."""

    day: date
    rung: Rung
    activity: str


class Clock(NamedTuple):
    """A session's, which no other session shares. It keeps the time of day in the room where the session ran."""

    started: datetime
    started_t: float

    def at(self, t: float) -> datetime:
        return self.started + timedelta(seconds=t - self.started_t)

    def midnight_after(self, t: float) -> float:
        midnight = datetime.combine(self.at(t).date() + timedelta(days=1), time(), self.started.tzinfo)
        return self.started_t + (midnight - self.started).total_seconds()


@dataclass(frozen=True)
class Segment:
    id: int
    clock: Clock
    first_t: float
    last_tick: int
    activity: str | None  # the name that the log gives it

    @property
    def key(self) -> tuple[Clock, float]:
        """The same in every copy of the log."""
        return self.clock, self.first_t


def clocks(log: Log) -> dict[int, Clock]:
    """By session."""
    found = {row["id"]: Clock(datetime.fromisoformat(row["started"]), row["started_t"]) for row in log.sessions()}
    if any(clock.started.tzinfo is None for clock in found.values()):
        raise ValueError("a session has no time zone")
    return found


def segments_of(log: Log, participant: str) -> list[Segment]:
    """Those that have ticks."""
    query = "SELECT session, t, data FROM entries WHERE participant = ? AND kind = ? ORDER BY session, t, id"
    named, by_session, found = log.rows(query, participant, Playing.kind), clocks(log), []
    for row in log.rows("SELECT id, session FROM segments WHERE participant = ? ORDER BY id", participant):
        first, last = (
            log.rows(f"SELECT tick, t FROM ticks WHERE segment = ? ORDER BY tick {way} LIMIT 1", row["id"])
            for way in ("ASC", "DESC")
        )
        if first and row["session"] in by_session:
            count = bisect_right(named, (row["session"], last[0]["t"]), key=itemgetter("session", "t"))
            is_named = count and named[count - 1]["session"] == row["session"]
            name = Playing.model_validate_json(named[count - 1]["data"]).name if is_named else None
            found.append(Segment(row["id"], by_session[row["session"]], first[0]["t"], last[0]["tick"], name))
    return found


def activity_name(activity: dict[str, Any] | None, logged_as: str | None) -> str:
    return (logged_as or ("drawing" if activity.get("pen") else "pictures")) if activity else ""


def stints(log: Log, segment: Segment) -> dict[Stint, Tally]:
    """In the order in which they began, and only those in which the person had the arm."""
    counting = _Counting(log, segment)
    counting.run()
    return {stint: tally for stint, tally in counting.tallies.items() if tally.control_s or tally.choices}


class _Counting:
    def __init__(self, log: Log, segment: Segment) -> None:
        self._log, self._segment, self._setup = log, segment, log.setup(segment.id)
        self._reaches = Reaches(self._setup["scene"], self._setup.get("held"))
        self._offers = [
            (tick, changes["pictures"]) for tick, changes in log.screen_changes(segment.id, "pictures").items()
        ]
        self._chose_t = self._ready_t = -math.inf
        self.tallies: defaultdict[Stint, Tally] = defaultdict(Tally)
        self._begin_stint(segment.first_t)

    def _begin_stint(self, t: float) -> None:
        clock, protocol, activity = self._segment.clock, self._log.protocol, self._setup.get("activity")
        self._rung = rung_in_use(self._setup["settings"], activity)
        name = "a study" if protocol else activity_name(activity, self._segment.activity)
        self._tally = self.tallies[Stint(clock.at(t).date(), self._rung, name)]
        self._midnight_t = clock.midnight_after(t)
        self._can_reach = bool(self._setup["scene"]["objects"]) and not activity and self._rung.level > Level.PLAY

    def _rows(self) -> Iterator[list[Any]]:
        segment, cursor = self._segment, self._log.db.cursor()
        cursor.row_factory = None
        for first, last in self._log.tick_ranges(segment.id):
            yield cursor.execute(_SAMPLED, (segment.id, first, last, segment.last_tick)).fetchall()

    def run(self) -> None:
        was_t, was_timed, seen_t = self._segment.first_t, False, -math.inf
        is_free_use = self._log.protocol is None
        for batch in self._rows():
            for t, timed, age_s, u, v, moving, x, y, objects, orders, events, tick in batch:
                if t >= self._midnight_t:
                    self._begin_stint(t)
                tally, elapsed_s = self._tally, min(t - was_t, _LONGEST_TICK_S)
                is_seen = u is not None and age_s < STOPS_WITHIN_S and max(abs(u - 0.5), abs(v - 0.5)) < 0.5 + _EDGE
                if is_seen:
                    seen_t = t
                if was_timed:
                    tally.control_s += elapsed_s
                    if t - seen_t <= BLINK_S or t - self._chose_t <= LONGEST_ACTION_S:
                        tally.engaged_s += elapsed_s
                    if self._can_reach:
                        tally.with_objects_s += elapsed_s
                    if is_seen and timed:
                        self._look(u, v, elapsed_s)
                if moving or not was_timed:
                    self._ready_t = t
                if x is not None and self._can_reach and is_free_use:
                    tally.reaches += self._reaches.see(t, (x, y), moving, timed, objects)
                if orders or events:
                    self._follow(t, tick, timed, json.loads(orders or "[]"), json.loads(events or "[]"))
                was_t, was_timed = t, timed
        self._finish()

    def _look(self, u: float, v: float, elapsed_s: float) -> None:
        # Before a calibration, Play logs a face toward the screen as a look at its very middle.
        if not (u == v == 0.5 and self._rung.level is Level.PLAY):
            height = (v > 1 / 3) + (v > 2 / 3) if self._setup["gaze_model"].get("vertical", True) else None
            looks_s, part = self._tally.looks_s, ((u > 1 / 3) + (u > 2 / 3), height)
            looks_s[part] = looks_s.get(part, 0.0) + elapsed_s

    def _follow(self, t: float, tick: int, timed: bool, orders: list[dict[str, Any]], events: list[list[str]]) -> None:
        partners = [order.get("routine") for order in orders if order["kind"] == "play"]
        for order in orders:
            if order["kind"] == "configure":
                self._setup |= order
                if "scene" in order:
                    self._reaches.lay_out(order["scene"])
                self._begin_stint(t)
        for kind, detail, *_ in events:
            if kind == "selected" and timed and detail not in partners:
                self._choose(t, tick, detail)
            elif kind in ("picked", "placed"):
                self._reaches.handle(kind, detail)
                self._tally.moved += kind == "placed" and timed
            if kind in _RESTARTS_THE_WAIT:
                self._ready_t = t

    def _choose(self, t: float, tick: int, choice: str) -> None:
        tally, self._chose_t = self._tally, t
        tally.choices += 1
        if t > self._ready_t:
            tally.waits_s.append(t - self._ready_t)
        side = choice.rpartition("_")[2]
        if before := bisect_left(self._offers, tick, key=itemgetter(0)):
            offer = {name: place[0] for name, _, place in self._offers[before - 1][1].values()}
            if choice in offer:
                side = "" if len(offer) < 2 else "left" if offer[choice] < 0.5 else "right"
                if len(offer) > 1 and choice not in (MORE, FINISHED):
                    tally.pictures[choice] += 1
        tally.left += side == "left"
        tally.right += side == "right"

    def _finish(self) -> None:
        # A study's trial has its own target, and the log says whether that was reached.
        if self._log.protocol and not self._setup.get("activity"):
            query = "SELECT position FROM trials WHERE segment = ? AND outcome = 'arrived'"
            self._tally.reaches += len(self._log.rows(query, self._segment.id))
        if not self._setup["real_arm"]:
            for tally in self.tallies.values():
                tally.simulated_s = tally.control_s
