"""One person's time in the seat, as the console tells of it."""

import json
from collections import Counter, deque
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.messages import STOPS_WITHIN_S, Event, Observation
from gazearm.control.scene import Scene
from gazearm.study.log.observations import Level, Score
from gazearm.study.run.referee import has_control
from gazearm.study.term.reaches import Reaches

_LATELY_S = 60.0
_ENOUGH_S = 3.0
_LOOKING = ((0.7, "most"), (0.3, "about half"), (0.05, "a little"), (0.0, "none"))
_COUNTED = {
    "selected": ("choice", "choices"),
    "reached": ("reach", "reaches"),
    "placed": ("thing moved", "things moved"),
    "cued": ("call for their gaze", "calls for their gaze"),
}


class Visit:
    def __init__(self, number: int, person: str | None) -> None:
        self.number, self.person = number, person
        self.goal = ""
        self.prompting: Level | None = None
        self.scores: dict[str, Score | None] = {}  # by goal
        self.notes: list[str] = []
        self._began_t: float | None = None
        self._elapsed_s = 0.0
        self._timer = 0, 0.0  # its minutes, and how far into the visit it was set
        self._counts: Counter[str] = Counter()
        self._looks: deque[tuple[float, bool]] = deque()  # when they had control, and if they looked at the screen
        self._looks_on_screen = 0
        self._reaches: tuple[Scene, Reaches] | None = None

    def set_timer(self, minutes: int) -> None:
        self._timer = minutes, self._elapsed_s

    @property
    def time_is_up(self) -> bool:
        return self._left_s == 0

    @property
    def _left_s(self) -> int | None:
        minutes, set_s = self._timer
        return max(60 * minutes - int(self._elapsed_s - set_s), 0) if minutes else None

    def see(self, controller: Controller, now: Observation, events: list[Event]) -> None:
        self._began_t = now.t if self._began_t is None else self._began_t
        self._elapsed_s = now.t - self._began_t
        in_control = has_control(controller, now)
        self._counts["reached"] += self._has_reached(controller, now, events, in_control)
        if in_control:
            partners = [order.routine for order in now.orders if order.kind == "play"]
            self._counts.update(event.kind for event in events if event.detail not in partners)
            if not controller.settings.scans:
                gaze = now.gaze.uv if now.gaze and now.t - now.gaze.t < STOPS_WITHIN_S else None
                self._looks.append((now.t, gaze is not None and all(0 <= share <= 1 for share in gaze)))
                self._looks_on_screen += self._looks[-1][1]
        while self._looks and self._looks[0][0] < now.t - _LATELY_S:
            self._looks_on_screen -= self._looks.popleft()[1]

    def _has_reached(self, controller: Controller, now: Observation, events: list[Event], in_control: bool) -> bool:
        """By the progress page's rule."""
        if now.arm is None or controller.activity or controller.settings.mode == "play":
            return False
        if not (self._reaches and self._reaches[0] is controller.scene):
            setup = controller.setup
            self._reaches = controller.scene, Reaches(setup.scene.model_dump(include={"objects"}), setup.held)
        reaches = self._reaches[1]
        for event in events:
            if event.kind in ("picked", "placed"):
                reaches.handle(event.kind, event.detail)
        seen = json.dumps(now.table.objects) if now.table else None
        return reaches.see(now.t, (now.arm.x, now.arm.y), now.arm.moving, in_control, seen)

    def shown(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "person": self.person,
            "elapsed_s": int(self._elapsed_s),
            "timer_minutes": self._timer[0],
            "left_s": self._left_s,
            "doing": self._how_it_goes(),
            "goal": self.goal,
            "score": self.scores.get(self.goal),
            "prompting": self.prompting,
            "notes": self.notes,
        }

    def _how_it_goes(self) -> str:
        counts = [f"{n} {words[n > 1]}" for kind, words in _COUNTED.items() if (n := self._counts[kind])]
        said = f"So far: {', '.join(counts)}." if counts else "No choices yet."
        if not self._looks or self._looks[-1][0] - self._looks[0][0] < _ENOUGH_S:
            return said
        share = self._looks_on_screen / len(self._looks)
        how_much = next(words for least, words in _LOOKING if share >= least)
        return f"{said} Lately they have looked at the screen for {how_much} of the time."
