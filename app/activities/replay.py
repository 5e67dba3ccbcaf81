"""Logged trials on the operator's page. Only what was logged is shown: no controller is run."""

import itertools
import json
import re
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gazearm import views
from gazearm.control.interaction.layout import Layout
from gazearm.control.messages import Observation, Setup
from gazearm.live.activity import Activity, File
from gazearm.live.requests import Request
from gazearm.live.snapshot import as_json
from gazearm.study.log.reader import Log
from gazearm.study.log.ticks import observation, stored_setup
from gazearm.study.run.replay import Trial, describe

REEL_TICKS = 150
_KEPT_REELS = 400  # about half an hour; further back than that is read again


class Replay(Activity):
    """The page asks for a trial a reel at a time, at /file/reel/TRIAL-REEL."""

    script = "replay.js"
    logs_turns = objects_may_change = False

    def __init__(self, log: Log, trials: list[Trial]) -> None:
        listed = [{"name": describe(trial), "ticks": _length(log, trial)} for trial in trials]
        listing = as_json({"simulated": log.simulated, "reel": REEL_TICKS, "trials": listed}).encode()
        self._files = {
            "trials": File("application/json", lambda _: listing),
            "reel": File("application/json", _Projector(log, trials).reel),
        }

    def why_not(self, request: Request) -> str:
        return "This is a replay, and moves no arm."

    def files(self) -> Mapping[str, File]:
        return self._files


class _Projector:
    """For the server's workers. It shares nothing with the loop."""

    def __init__(self, log: Log, trials: list[Trial]) -> None:
        self._log, self._trials = log, trials
        self._lock = threading.Lock()
        self._playing: tuple[int, Iterator[tuple[int, bytes]]] | None = None
        self._reels: dict[int, bytes] = {}

    def reel(self, name: str) -> bytes | None:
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
            return zlib.decompress(self._reels[wanted]) if wanted in self._reels else None

    def _film(self, trial: Trial) -> Iterator[bytes]:
        film = frames(self._log, trial)
        while reel := list(itertools.islice(film, REEL_TICKS)):
            yield zlib.compress(as_json({"frames": reel}).encode(), 1)


def _length(log: Log, trial: Trial) -> int:
    last = trial["last_tick"]
    if last is None:
        last = log.rows("SELECT max(tick) AS last FROM ticks WHERE segment = ?", trial["segment"])[0]["last"]
    return 0 if last is None else int(last + 1 - trial["first_tick"])


def frames(log: Log, trial: Trial) -> Iterator[dict[str, Any]]:
    """A screen for each tick of the trial. The ring round each control shows the logged belief in it."""
    setup, changes = stored_setup(log.setup(trial["segment"])), log.screen_changes(trial["segment"])
    controls, gaze = _laid_out(setup), None
    for row in itertools.chain.from_iterable(log.ticks(trial["segment"], 0, trial["last_tick"])):
        now, before = observation(row), setup
        for order in now.orders:
            given = {key: value for key in ("scene", "settings", "aspect") if (value := getattr(order, key))}
            setup = replace(setup, **given) if given else setup
        if changes:
            controls |= changes.get(row["tick"], {})
        else:
            if setup is not before:
                kept = ("carried", "reason") if setup.scene is not before.scene else ("carried", "reason", "places")
                controls = _laid_out(setup) | {key: controls[key] for key in kept}
            controls |= _from_events(controls, row, now)
        gaze = (now.gaze and now.gaze.uv) or gaze
        if row["tick"] >= trial["first_tick"] and len(controls["places"]) == len(setup.scene.objects):
            yield views.drawn(setup.scene, controls, row["state"], now, json.loads(row["belief"] or "{}")) | {
                "t": now.t - trial["cue_t"],
                "gaze": gaze,
                "moving": bool(now.arm and now.arm.moving),
                "whole": bool(changes),
                "overlay": {"target": trial["plan"].ring(controls["places"], controls["carried"])},
            }


def _laid_out(setup: Setup) -> dict[str, Any]:
    places = [(item.x, item.y) for item in setup.scene.objects]
    return views.laid_out(Layout(setup.scene, setup.settings, setup.aspect), setup.settings, places, setup.held)


def _from_events(controls: dict[str, Any], row: sqlite3.Row, now: Observation) -> dict[str, Any]:
    """For a log that does not have the screen: where the objects were, and the last thing that happened."""
    places, carried, reason = list(controls["places"]), controls["carried"], controls["reason"]
    if now.table and len(now.table.objects) == len(places):
        places = [seen or place for seen, place in zip(now.table.objects, places, strict=True)]
    for kind, detail, *_ in json.loads(row["events"] or "[]"):
        reason = f"Last event: {kind.replace('_', ' ')}{f' ({detail})' if detail else ''}"
        if kind == "picked" and now.arm and places:
            tip = complex(now.arm.x, now.arm.y)
            carried = min(range(len(places)), key=lambda index: abs(complex(*places[index]) - tip))
    if carried is not None and now.arm:
        places[carried] = now.arm.x, now.arm.y
        just_picked = carried != controls["carried"]
        carried = carried if now.arm.holding or just_picked else None
    return {"places": places, "carried": carried, "reason": reason}
