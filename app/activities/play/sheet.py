"""The drawing that is being made, by the arm's own account of where the pen has been."""

from collections.abc import Callable
from concurrent.futures import Future
from datetime import datetime

import shapely

from gazearm.activities.play.drawing import Strokes, card_svg, drawing_svg
from gazearm.control.play.paper import Ink, Paper
from gazearm.control.scene.geometry import Point
from gazearm.files import write_atomically
from gazearm.hardware.arm import ArmState
from gazearm.live.activity import File
from gazearm.people import DRAWING_STAMP, drawings_folder

_DETAIL_MM = 0.1


class Sheet:
    """It is saved whenever the pen comes to rest, so that no ending loses it, and beside its owner's profile."""

    def __init__(
        self, paper: Paper, facing: Point, on_disk: Callable[..., Future[None]], owner: str | None = None
    ) -> None:
        self._paper, self._facing, self._on_disk = paper, facing, on_disk
        self._ink, self._begun = Ink(paper), datetime.now()
        self._drawn = self._saved = (0, 0)  # how many strokes, and how many points in the last
        self._saving: Future[None] | None = None
        self.path = drawings_folder(owner) / f"{self._begun:{DRAWING_STAMP}}.svg"
        self.strokes: Strokes = ()

    def follow(self, arm: ArmState) -> None:
        """Raises InputError, once, if a save has failed."""
        self._ink.follow(arm.x, arm.y, arm.z)
        strokes = self._ink.strokes
        if strokes and (drawn := (len(strokes), len(strokes[-1]))) != self._drawn:
            line = shapely.LineString([strokes[-1][0], *strokes[-1]]).simplify(_DETAIL_MM, preserve_topology=False)
            newest = tuple((round(x, 1), round(y, 1)) for x, y in line.coords or strokes[-1])
            self._drawn, self.strokes = drawn, (*self.strokes[: len(strokes) - 1], newest)
        if self._saving and self._saving.done():
            saving, self._saving = self._saving, None
            saving.result()
        if self._saved != self._drawn and not arm.moving:
            svg = drawing_svg(self.strokes, self._paper, self._facing)
            self._saved, self._saving = self._drawn, self._on_disk(write_atomically, self.path, svg)

    def files(self) -> dict[str, File]:
        drawn, day = (self.strokes, self._paper, self._facing), self._begun.date()
        return {
            "drawing.svg": File("image/svg+xml", lambda _: drawing_svg(*drawn)),
            "card.svg": File("image/svg+xml", lambda _: card_svg(*drawn, day)),
        }
