"""What a simulated person carries from one trial to the next."""

import random
from collections import deque
from typing import TYPE_CHECKING

from gazearm.control.interaction.screen import Screen
from gazearm.sim.device_space import in_mode, load_participant_model
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.person import Person

if TYPE_CHECKING:
    from gazearm.planning.cognitive.learner import Learner, Lesson
    from gazearm.sim.people.learning import LearningBehaviour


class Mind:
    """Someone without a cognitive model knows the interface already, and never hesitates."""

    def __init__(self, person: Person, seed: int) -> None:
        self._person = person
        self._rng = random.Random(f"mind {seed}")
        self._model = load_participant_model(person.cognitive_model) if person.cognitive_model else None
        self._learners: dict[str, Learner] = {}  # arrows and pointing are learned apart
        self._last: LearningBehaviour | None = None

    @property
    def lessons(self) -> list["Lesson"]:
        """All that they have learned so far."""
        return [lesson for learner in self._learners.values() for lesson in learner.lessons]

    def begin(self, screen: Screen) -> Behaviour:
        """How they go about the next trial."""
        layout = screen.controller.layout
        if self._model is None or not (layout.arrows or layout.slots):
            return Behaviour(self._person, screen)
        # The general solver is slow to load, and most people have no use for it.
        from gazearm.planning.cognitive.learner import Learner
        from gazearm.planning.cognitive.runs import take_steps
        from gazearm.sim.people.learning import LearningBehaviour, operator

        if self._last:
            self._last.finish()
        mode = "steer" if layout.arrows else "point"
        if mode not in self._learners:
            learner = self._learners[mode] = Learner(in_mode(self._model, mode))
            for _ in range(self._person.practice_runs):
                deque(take_steps(learner, self._rng, operator(learner, self._model.goal)), maxlen=0)
        self._last = LearningBehaviour(self._person, screen, self._learners[mode])
        return self._last
