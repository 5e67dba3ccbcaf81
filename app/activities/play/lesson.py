"""A routine or a sheet of paper that is being taught. Each method that gives a playset has checked it."""

from dataclasses import replace
from typing import Any

from gazearm.control.interaction.layout import Layout, View
from gazearm.control.messages import Setup
from gazearm.control.play.legs import misfit
from gazearm.control.play.paper import MOST_BELOW_TABLE_MM, Corner
from gazearm.control.play.playset import Playset, Routine, Step
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated

_ASPECT = 1.6
_PAPER_BELOW_CARRY_MM = 8.0


def whole_table(scene: Scene) -> View:
    overview = Layout(scene, Settings(), _ASPECT).overview
    return replace(overview, half_size=(0.5, 0.5), heights_per_mm=overview.heights_per_mm / 2 / max(overview.half_size))


def changed(playset: Playset, **changes: Any) -> Playset:
    return validated(Playset, dict(playset) | changes, "The activity")


class Lesson:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.corners: list[Corner] = []

    def add_step(self, **fields: Any) -> None:
        steps = [*self.steps, validated(Step, fields, "The step")]
        self.steps = list(validated(Routine, {"name": "new", "steps": steps}, "").steps)

    def with_routine(self, playset: Playset, setup: Setup, **fields: Any) -> Playset:
        if not self.steps:
            raise InputError("Teach some steps first, beginning with Go here.")
        routine = validated(Routine, fields | {"steps": self.steps}, "The routine")
        # A new one goes first, so that it is among those on the screen.
        taught = changed(playset, routines=(routine, *playset.routines))
        if cause := misfit(routine, replace(setup, activity=taught)):
            raise InputError(cause)
        return taught

    def with_corner(self, playset: Playset, scene: Scene, corner: Corner) -> Playset | None:
        """None until the fourth."""
        levels = scene.levels
        if scene.bounds.depth_mm(*corner[:2]) < 0:
            raise InputError("That corner is outside the arm's bounds. Move the paper, or teach a smaller part of it.")
        if not levels.floor_z_mm - MOST_BELOW_TABLE_MM <= corner[2] <= levels.carry_z_mm - _PAPER_BELOW_CARRY_MM:
            raise InputError(
                "The pen is not near the table's height. Rest it on the paper, or if it is longer or shorter than the "
                "tool that was set up, run 'gazearm setup' with the pen fitted."
            )
        self.corners.append(corner)
        if len(self.corners) < 4:
            return None
        corners, self.corners = self.corners, []
        return changed(playset, paper={"corners": corners, "taught_with": scene.heights})
