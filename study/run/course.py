"""One participant's way through the protocol, and how far they have got."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.log.reader import COMPLETED, Log

SETTLED = (*COMPLETED, "skipped")  # outcomes after which a trial is not offered again


@dataclass(frozen=True)
class Step:
    kind: Literal["consent", "fields", "calibration", "validation", "trial", "break", "visit"]
    key: str
    plan: Plan | None = None  # the trial; for a break or fields the one before, and for a later visit the one after
    ask: str = ""


@dataclass
class Course:
    participant: str
    group: str
    order_row: int
    steps: list[Step]
    done: set[str] = field(default_factory=set)
    attempts: dict[int, int] = field(default_factory=dict)  # by position
    results: dict[int, tuple[str, float | None]] = field(default_factory=dict)  # the outcome and time that stand
    set_aside: dict[int, tuple[int, str, float | None]] = field(default_factory=dict)  # by position: attempt, result
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)  # by step, as amended
    gaze_model: dict[str, Any] | None = None  # as calibrated, before any adaptation
    last_settled: int | None = None  # a trial's position
    failed_revalidation: bool = False  # which holds the trials, until a calibration or validation passes
    _standing: dict[int, int] = field(default_factory=dict)  # which attempt each result is of

    @property
    def consented(self) -> bool:
        return "consent" in self.done

    @property
    def step(self) -> Step | None:
        """What comes next."""
        return next((step for step in self.steps if step.key not in self.done and not self._is_moot(step)), None)

    def _is_moot(self, step: Step) -> bool:
        """Nobody is asked about a trial that was skipped."""
        return bool(step.ask == "trial" and step.plan and self.results.get(step.plan.position, "?")[0] == "skipped")

    def can_take_back(self, position: int) -> bool:
        """Whether an attempt was set aside for a redo, and none has been completed since."""
        return position in self.set_aside and self.results.get(position, "?")[0] not in COMPLETED

    @property
    def plans(self) -> list[Plan]:
        return [step.plan for step in self.steps if step.kind == "trial" and step.plan]

    def take_note(self, kind: str, completes: str | None, data: dict[str, Any]) -> None:
        """Follow an entry of the log, as it is written or read back."""
        if kind in ("calibration", "validation") and data.get("usable", True):
            self.failed_revalidation = False
        elif kind == "validation" and "validation" in self.done:
            self.failed_revalidation = True
        self.gaze_model = data.get("gaze_model", self.gaze_model)
        if completes:
            self.done.add(completes)
        if kind == "fields" and completes:
            self.answers[completes] = data["answers"]
        elif kind == "amendment":
            self.answers[data["step"]] = data["answers"]
        elif kind == "redo":  # what they said was about the attempt that is set aside
            self.done.discard(data.get("asks_again", ""))
        elif kind == "redo_taken_back" and data["asks_again"] in self.answers:
            self.done.add(data["asks_again"])

    def settle(self, position: int, attempt: int, outcome: str, time_s: float | None) -> None:
        if outcome in SETTLED:
            self._standing[position] = attempt
            self.results[position] = outcome, time_s
            self.done.add(f"trial {position}")
            self.last_settled = position

    def reopen(self, position: int) -> None:
        if (result := self.results.pop(position, None)) and result[0] in COMPLETED:
            self.set_aside[position] = self._standing[position], *result
        self.done.discard(f"trial {position}")


def questions_on(position: int) -> str:
    return f"fields on {position}"


def steps_of(protocol: Protocol | None, plans: list[Plan]) -> list[Step]:
    if protocol is None:
        return []
    steps = [Step("consent", "consent"), Step("fields", "fields at start", ask="start")]
    steps += [Step("calibration", "calibration"), Step("validation", "validation")]
    unbroken = 0
    for plan, following in zip_longest(plans, plans[1:]):
        steps.append(Step("trial", f"trial {plan.position}", plan))
        unbroken += 1
        if plan.phase == "measured":
            steps.append(Step("fields", questions_on(plan.position), plan, "trial"))
        ends_condition = following is None or following.block != plan.block
        if ends_condition:
            steps.append(Step("fields", f"fields after {plan.position}", plan, "condition"))
        if following is None or following.visit != plan.visit:
            steps.append(Step("fields", f"fields after visit {plan.visit}", plan, "visit"))
            if following:
                kinds: Any = "visit", "calibration", "validation"
                steps += [Step(kind, f"{kind} before {following.position}", following) for kind in kinds]
            unbroken = 0
        elif protocol.break_s and (ends_condition or unbroken == protocol.break_every):
            steps.append(Step("break", f"break after {plan.position}", plan))
            unbroken = 0
    steps.append(Step("fields", "fields at end", ask="end"))
    return [step for step in steps if step.kind != "fields" or protocol.questions(step.ask)]


def read_courses(log: Log) -> dict[str, Course]:
    plans: dict[str, list[Plan]] = {}
    for (participant, _), plan in sorted(log.plans().items()):
        plans.setdefault(participant, []).append(plan)
    courses = {
        name: Course(name, row["group_name"], row["order_row"], steps_of(log.protocol, plans.get(name, [])))
        for row in log.participants()
        for name in [row["participant"]]
    }
    for entry in log.entries():
        courses[entry["participant"]].take_note(entry["kind"], entry["step"], entry["data"])
    for trial in log.trials():
        course = courses[trial["participant"]]
        course.attempts[trial["position"]] = trial["attempt"]
        if not trial["redone"]:
            course.settle(trial["position"], trial["attempt"], trial["outcome"], trial["time_s"])
        elif trial["outcome"] in COMPLETED:
            course.set_aside[trial["position"]] = trial["attempt"], trial["outcome"], trial["time_s"]
    return courses
