"""What a simulated person carries from one trial to the next."""

from gazearm.control.screen import Screen
from gazearm.sim.behaviour import Behaviour
from gazearm.sim.person import Person


class Mind:
    def __init__(self, person: Person, seed: int) -> None:
        self._person = person

    def begin(self, screen: Screen) -> Behaviour:
        """How they go about the next trial."""
        return Behaviour(self._person, screen)
