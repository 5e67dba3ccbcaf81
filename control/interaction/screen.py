"""What the participant can see of the controller, and where on the screen it is."""

import math

from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.phases import CONFIRMING
from gazearm.errors import InputError
from gazearm.files import suggest
from gazearm.gaze.intent.model import ScreenPoint

_NEAR_ENOUGH = math.cos(math.radians(52))  # between two arrows, either will do
BUTTON_NAMES = ["confirm", "pick", "place", "sleep", "wake", "stop", "pen"]


class Screen:
    """Each method says where to look, as (u, v)."""

    controller: Controller
    rest: ScreenPoint = CENTRE

    def __init__(self, controller: Controller) -> None:
        self.controller = controller

    @property
    def cue(self) -> ScreenPoint | None:
        """Where a picture is calling the gaze just now, if it is."""
        return self.controller.interface.cue

    @property
    def choices(self) -> dict[str, ScreenPoint]:
        """The pictures on offer, by name. There are none while a routine plays."""
        interface = self.controller.interface
        return {name: interface.layout.spots[spot] for spot, name in interface.offer.items()}

    def arrow(self, dx: float, dy: float) -> ScreenPoint:
        """To go along (dx, dy) in the arm's frame. Where the arrows take turns, at the table until it is that one's."""
        layout = self.controller.layout
        if not layout.sideways:
            return (layout.arrows or layout.ring)[layout.arrow_for(dx, dy)]
        for name, place in self.controller.interface.arrows.items():
            if layout.directions[name][0] * dx + layout.directions[name][1] * dy > _NEAR_ENOUGH * math.hypot(dx, dy):
                return place
        return self.rest

    def on_screen(self, x: float, y: float) -> ScreenPoint:
        """At a place on the table, or at the nearest edge of a zoomed view that leaves it out."""
        return self.controller.interface.mode.view.look_at(x, y)

    def button(self, name: str) -> ScreenPoint | None:
        """At a button; None if it is hidden. A button that waits to be confirmed is where its tick is."""
        if name not in BUTTON_NAMES:
            raise InputError(f"There is no button called '{name}'; {suggest(name, BUTTON_NAMES)}")
        interface = self.controller.interface
        if interface.phase in CONFIRMING and CONFIRMING[interface.phase] == name:
            name = "confirm"
        slot = interface.buttons.get(name)
        return self.controller.layout.slots[slot] if slot else None
