"""Run a learner on its model's device space, from the start to the goal."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gazearm.planning.cognitive.learner import Adviser, Choice, Learner, Lesson, Stuck
from gazearm.planning.cognitive.model import CognitiveModel, dead_ends

MAX_STEPS = 10_000


@dataclass(frozen=True)
class Step:
    """A choice, and the states that it led to."""

    choice: Choice
    device_state: str
    user_state: str
    error: str | None
    lessons: tuple[Lesson, ...]
    seconds: float


@dataclass(frozen=True)
class Run:
    steps: tuple[Step, ...]

    @property
    def actions(self) -> list[str]:
        """As the device names them."""
        return [step.choice.device_action for step in self.steps]

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    @property
    def errors(self) -> int:
        return sum(step.error is not None for step in self.steps)

    @property
    def learned(self) -> list[Lesson]:
        """The new states and operations."""
        return [lesson for step in self.steps for lesson in step.lessons if lesson.kind != "correction"]


def take_steps(learner: Learner, rng: random.Random, adviser: Adviser | None = None) -> Iterator[Step]:
    """One run, a step at a time. Raises `Stuck` rather than go round for ever."""
    model, visits = learner.model, Counter[str]()
    state, hopeless = model.start, dead_ends(model)
    while state != model.goal:
        if state in hopeless:
            raise Stuck(
                f"No way forward from '{state}': no actions of the device lead from there to '{model.goal}'. "
                "Add a way back, or an instruction that avoids it."
            )
        if visits.total() >= MAX_STEPS:
            raise Stuck(
                f"No way forward: after {MAX_STEPS} actions the person is still going round "
                f"'{visits.most_common(1)[0][0]}'. Check the chances of its actions, or add an instruction."
            )
        visits[state] += 1
        learned = len(learner.lessons)
        choice = learner.choose(state, adviser=adviser)
        effect = model.device[state][choice.device_action]
        state = rng.choices(list(effect.to), list(effect.to.values()))[0]
        learner.observe(choice, state, effect.error)
        seconds = choice.think_s + model.action_s(choice.device_action) + (model.times.error_s if effect.error else 0)
        lessons = tuple(learner.lessons[learned:])
        yield Step(choice, state, learner.beliefs.counterparts[state], effect.error, lessons, seconds)


def run_cognitive_model(model: CognitiveModel, runs: int, seed: int = 0, adviser: Adviser | None = None) -> list[Run]:
    """One newcomer does the task `runs` times. `seed` decides the outcomes that the device leaves to chance."""
    learner, rng = Learner(model), random.Random(seed)
    return [Run(tuple(take_steps(learner, rng, adviser))) for _ in range(runs)]
