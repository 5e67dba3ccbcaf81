"""Choosing logged trials, and checking them by running a new controller on their input."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.messages import Observation
from gazearm.control.own_code import hashes, is_own
from gazearm.errors import InputError
from gazearm.study.log.reader import Log
from gazearm.study.log.ticks import commands_json, observation, stored_setup

Trial = dict[str, Any]


@dataclass(frozen=True)
class Replayed:
    """`controller` is as it was after this tick only until the next one is asked for."""

    row: sqlite3.Row
    now: Observation
    controller: Controller
    commands: str | None

    @property
    def same(self) -> bool:
        return bool(self.commands == self.row["commands"])


@dataclass
class Verdict:
    ticks: int = 0
    different: int = 0
    first_difference: str = ""

    def add(self, tick: Replayed, cue_t: float) -> None:
        self.ticks += 1
        self.different += not tick.same
        if not (tick.same or self.first_difference):
            self.first_difference = (
                f"at {tick.now.t - cue_t:.2f} s the log has {tick.row['commands'] or 'nothing'} "
                f"and the controller gives {tick.commands or 'nothing'}"
            )

    def __str__(self) -> str:
        if self.different:
            return f"Other commands in {self.different} of {self.ticks} ticks: {self.first_difference}."
        return f"The same commands in all {self.ticks} ticks."


def chosen_trials(log: Log, participant: str | None = None, position: int | None = None) -> list[Trial]:
    """Every attempt that has ticks."""
    name = log.participant_named(participant) if participant else None
    theirs = [trial for trial in log.trials() if trial["segment"] is not None and name in (None, trial["participant"])]
    if not theirs:
        raise InputError(f"{log.path} has no trial{f' by {name}' if name else ''} to replay yet.")
    if not (trials := [trial for trial in theirs if position in (None, trial["position"])]):
        known = ", ".join(map(str, sorted({trial["position"] for trial in theirs})))
        raise InputError(f"There is no trial {position} to replay; choose from {known}.")
    return trials


def describe(trial: Trial) -> str:
    plan = trial["plan"]
    what = "free use" if plan.phase == "free" else f"{plan.condition}, {plan.phase} {plan.number}"
    what += f", visit {plan.visit}" if plan.visit > 1 else ""
    attempt = f", attempt {trial['attempt']}" if trial["attempt"] > 1 or trial["redone"] else ""
    return f"{trial['participant']} trial {plan.position} ({what}{attempt}): {trial['outcome'].replace('_', ' ')}"


def replay(log: Log, trial: Trial) -> Iterator[Replayed]:
    """From when the trial's controller was made, which is before the cue."""
    controller = Controller(stored_setup(log.setup(trial["segment"])))
    for batch in log.ticks(trial["segment"], 0, trial["last_tick"]):
        for row in batch:
            now = observation(row)
            yield Replayed(row, now, controller, commands_json(controller.step(now)[0]))


def check(log: Log, trial: Trial) -> Verdict:
    verdict, mode = Verdict(), log.setup(trial["segment"])["settings"]["mode"]
    if is_own(mode) and mode not in hashes:
        raise InputError(f"That trial used {mode}, and a log never runs code. If you trust it, give it with --mode.")
    for tick in replay(log, trial):
        verdict.add(tick, trial["cue_t"])
    return verdict
