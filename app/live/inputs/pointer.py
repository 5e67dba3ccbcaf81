"""The pointer on the participant's page, moved by a mouse or by an eye tracker."""

from gazearm.control.messages import RIDE_OUT_S
from gazearm.live.inputs.gaze import Choice, GazeSource
from gazearm.live.inputs.reading import Reading
from gazearm.live.presence import Heard


class Pointer(GazeSource):
    """A tracker that loses the eyes leaves the pointer parked. With `must_move`, that needs a button held."""

    name = "Pointer"

    def __init__(self, must_move: bool) -> None:
        self._must_move = must_move
        self._last: Heard | None = None

    @property
    def status(self) -> str:
        beat = self._last and self._last.beat
        if not (beat and beat.visible and beat.pointer):
            return "The pointer is not on the participant's page."
        if self._must_move and not beat.pointer_held and beat.pointer_still_s > RIDE_OUT_S:
            return "The pointer is still, which counts as lost gaze. With a mouse, hold its button to steer."
        return "Following the pointer."

    def read(self, page: Heard | None) -> list[Reading]:
        last, self._last = self._last, page
        if page is None or page is last:
            return []
        beat = page.beat
        uv = beat.pointer if beat.visible else None
        if uv is None or beat.pointer_held or not self._must_move:
            return [Reading(page.t, uv)]
        if last and last.beat.pointer != uv and beat.pointer_still_s < RIDE_OUT_S:
            return [Reading(page.t - beat.pointer_still_s, uv)]
        return [Reading(page.t, uv, fresh=False)]


def open_pointer(choice: Choice) -> Pointer:
    if choice.detail:
        raise choice.not_understood()
    return Pointer(must_move=choice.real_arm)
