"""Logged trials on the operator's page. A new controller is run on the logged input, to draw what it showed."""

import itertools
import re
import threading
import zlib
from collections.abc import Iterator
from typing import Any

import pydantic_core

from gazearm.study.log.reader import Log
from gazearm.study.run.replay import Replayed, Trial, Verdict, describe, replay
from gazearm.web import views
from gazearm.web.activity import Activity

REEL_TICKS = 150
_KEPT_REELS = 400  # about half an hour; further back than that is run again


class Replay(Activity):
    """The page asks for a trial a reel at a time, at /activity/TRIAL-REEL."""

    script = "replay.js"

    def __init__(self, log: Log, trials: list[Trial]) -> None:
        self._log, self._trials = log, trials
        self._listing = pydantic_core.to_json(
            {
                "simulated": log.simulated,
                "reel": REEL_TICKS,
                "trials": [{"name": describe(trial), "ticks": self._length(trial)} for trial in trials],
            }
        )
        self._lock = threading.Lock()
        self._playing: tuple[int, Iterator[tuple[int, bytes]]] | None = None
        self._reels: dict[int, bytes] = {}

    def why_not_start(self) -> str:
        return "This is a replay, and moves no arm."

    def download(self, name: str) -> tuple[bytes, str] | None:
        if name == "trials":
            return self._listing, "application/json"
        asked = re.fullmatch(r"(\d{1,9})-(\d{1,9})", name)
        if not asked or int(asked[1]) >= len(self._trials):
            return None
        index, wanted = int(asked[1]), int(asked[2])
        with self._lock:
            if self._playing is None or self._playing[0] != index or wanted < min(self._reels, default=0):
                self._playing, self._reels = (index, enumerate(self._film(self._trials[index]))), {}
            while wanted not in self._reels and (reel := next(self._playing[1], None)):
                self._reels[reel[0]] = reel[1]
                self._reels.pop(reel[0] - _KEPT_REELS, None)
            return (zlib.decompress(self._reels[wanted]), "application/json") if wanted in self._reels else None

    def _length(self, trial: Trial) -> int:
        last = trial["last_tick"]
        if last is None:
            last = self._log.rows("SELECT max(tick) AS last FROM ticks WHERE segment = ?", trial["segment"])[0]["last"]
        return 0 if last is None else int(last + 1 - trial["first_tick"])

    def _film(self, trial: Trial) -> Iterator[bytes]:
        verdict = Verdict()

        def frames() -> Iterator[dict[str, Any]]:
            for tick in replay(self._log, trial):
                verdict.add(tick, trial["cue_t"])
                if tick.row["tick"] >= trial["first_tick"]:
                    yield _frame(tick, trial)

        film = frames()
        while reel := list(itertools.islice(film, REEL_TICKS)):
            content = {"frames": reel, "verdict": str(verdict), "same": not verdict.different}
            yield zlib.compress(pydantic_core.to_json(content, inf_nan_mode="null"), 1)


def _frame(tick: Replayed, trial: Trial) -> dict[str, Any]:
    screen = views.screen(tick.controller, tick.now.arm, tick.now.table)
    return screen | {
        "t": tick.now.t - trial["cue_t"],
        "overlay": {"target": trial["plan"].ring(tick.controller.objects)},
    }
