"""The two usual dwell interfaces, to compare with. They get the same calibration, routing, gate and limits as ours."""

from dataclasses import dataclass, replace
from typing import Literal

from gazearm.control.interaction.layout import CENTRE, Layout
from gazearm.control.modes.joystick import Joystick, NearestCell
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.modes.step import Step
from gazearm.gaze.intent.decoder import REST
from gazearm.gaze.intent.model import GazeModel, ScreenPoint
from gazearm.sim.rig import Look, recorded_calibration


@dataclass(frozen=True)
class Baseline:
    """A mode factory, for a gaze that has been through `decoding`.

    `amount` is the step in mm, or the joystick's speed in mm/s.
    """

    kind: Literal["dwell-step", "joystick"]
    dwell_s: float
    amount: float
    window: int = 5
    calibrates: Literal["all", "offset"] = "all"  # a bias for each cell, or one for the whole screen

    def __call__(self, context: Context) -> Mode:
        context.layout.slots.clear()  # no buttons to hit by mistake
        amount = {"step_mm" if self.kind == "dwell-step" else "speed_mm_s": self.amount}
        context = replace(context, settings=context.settings.model_copy(update={"dwell_s": self.dwell_s} | amount))
        if self.kind == "dwell-step":
            return Step(context)
        return Joystick(context, NearestCell(context.layout, context.model, window=1))

    def decoding(self, layout: Layout, look: Look) -> Look:
        """Calibrate, and give a gaze that is always exactly on the nearest cell.

        So a baseline pays for none of our caution: the rule for looks off the screen, or the one for wandering gaze.
        """
        model = GazeModel.from_recording(recorded_calibration(layout, look))
        cells = NearestCell(layout, model, self.window, one_offset=self.calibrates == "offset")
        places = layout.arrows | {REST: CENTRE}

        def nearest(meant: ScreenPoint) -> ScreenPoint | None:
            cells.update(gaze := look(meant))
            return gaze and places[cells.label]

        return nearest

    def __str__(self) -> str:
        return f"{self.kind} ({self.dwell_s:g} s, {self.amount:g} {'mm/s' if self.kind == 'joystick' else 'mm'})"
