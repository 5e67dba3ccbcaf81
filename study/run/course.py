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
    kind: Literal["consent", "fields", "calibration", "validation", "trial", "break"]
    key: str
    plan: Plan | None = None  # the trial; for a break or fields, the one just before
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
    gaze_model: dict[str, Any] | None = None  # as calibrated, before any adaptation
    last_settled: int | None = None  # a trial's position
    failed_revalidation: bool = False  # which holds the trials, until a calibration or validation passes

    @property
    def consented(self) -> bool:
        return "consent" in self.done

    @property
    def step(self) -> Step | None:
        """What comes next."""
        return next((step for step in self.steps if step.key not in self.done), None)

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

    def settle(self, position: int, outcome: str, time_s: float | None) -> None:
        if outcome in SETTLED:
            self.results[position] = outcome, time_s
            self.done.add(f"trial {position}")
            self.last_settled = position

    def reopen(self, position: int) -> None:
        self.results.pop(position, None)
        self.done.discard(f"trial {position}")


def steps_of(protocol: Protocol | None, plans: list[Plan]) -> list[Step]:
    if protocol is None:
        return []
    steps = [Step("consent", "consent"), Step("fields", "fields at start", ask="start")]
    steps += [Step("calibration", "calibration"), Step("validation", "validation")]
    unbroken = 0
    for plan, following in zip_longest(plans, plans[1:]):
        steps.append(Step("trial", f"trial {plan.position}", plan))
        unbroken += 1
        ends_condition = following is None or following.condition != plan.condition
        if ends_condition:
            steps.append(Step("fields", f"fields after {plan.position}", plan, "condition"))
        if following and protocol.break_s and (ends_condition or unbroken == protocol.break_every):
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
            course.settle(trial["position"], trial["outcome"], trial["time_s"])
    return courses
