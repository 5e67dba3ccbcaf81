"""For eyes that go only left and right: the controls take turns at the two sides of the screen."""

from gazearm.control.interaction.selection import Moment

Turn = tuple[str, ...]  # the arrows on offer; none in the buttons' turn

_ACROSS: Turn = ("left", "right")
_ALONG: Turn = ("down", "up")
_BUTTONS: Turn = ()
_TOO_SOON = 0.7  # of the reaction time: a look that comes sooner after a change was meant for what was there before


class Turns:
    """The turn passes only while the person looks at the table, so nothing changes under their eyes."""

    def __init__(self, reaction_s: float, dwell_s: float) -> None:
        self._reaction_s = reaction_s
        self._turn_s = reaction_s + 1.5 * dwell_s
        self._order = [_ACROSS, _ALONG, _BUTTONS]
        self._waited_s = 0.0
        self._passed_t = float("-inf")

    @property
    def arrows(self) -> Turn:
        return self._order[0]

    def step(self, now: Moment, at_side: bool, in_use: bool) -> None:
        if at_side and now.t < self._passed_t + _TOO_SOON * self._reaction_s:
            self._order.insert(0, self._order.pop())
            self._passed_t = float("-inf")
        if in_use:
            self._waited_s = 0.0
            self._order[1:] = sorted(self._order[1:], key=lambda turn: turn == _BUTTONS)
        elif not at_side:
            self._waited_s += now.watching_s
        if self._waited_s >= self._turn_s:
            self._order.append(self._order.pop(0))
            self._waited_s, self._passed_t = 0.0, now.t
