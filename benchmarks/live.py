"""The live loop, with both cameras at 30 frames a second, a participant's page and the log.

    live.py [SECONDS]    rate and latencies, over four minutes
    live.py soak [MIN]   memory and rate over an hour, beside a page that has stopped reading

The face is scikit-image's astronaut, the table camera is rendered in this process, and the arm is the simulated
firmware on a pty. The participant's page is a stand-in that speaks the pages' protocol, and in the soak, Chromium.
"""

import contextlib
import gc
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import cv2
import numpy as np
from skimage import data
from websockets.sync.client import connect

from gazearm.activities.visit.free_use import FreeUse
from gazearm.control.messages import TICK_S, Move
from gazearm.control.scene import Scene, SimulatedHand
from gazearm.ending import Ending
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.profile import Profile, save_profile
from gazearm.hardware import camera
from gazearm.hardware.dobot.protocol import CP_MOVE, FORCE_STOP
from gazearm.launch import Options, launched
from gazearm.live.logbook import free_use_log
from gazearm.live.requests import Start
from gazearm.sim.table.hands import Hand
from gazearm.sim.warm_up import warm_up

SIDES = ((0.07, 0.5), (0.93, 0.5))
BEAT = json.dumps({"visible": True, "focused": True, "width": 1600, "height": 900})
GRID = [(u, v) for v in (0.1, 0.5, 0.9) for u in (0.07, 0.5, 0.93)]


class Webcam:
    """A capture device whose picture looks wherever `target` says."""

    def __init__(self):
        portrait = cv2.resize(data.astronaut()[0:240, 70:390, ::-1], (640, 480))
        irises = np.array(GazeEstimator().observe(portrait).irises) * (640, 480)
        y, x = np.indices((480, 640), dtype=np.float32)
        pull = sum(np.exp(-(((x - at_x) / 14) ** 4) - ((y - at_y) / 11) ** 4) for at_x, at_y in irises.tolist())
        self.faces = {
            (u, v): cv2.remap(portrait, x + 9 * (u - 0.5) * pull, y - 5 * (v - 0.5) * pull, cv2.INTER_CUBIC)
            for u, v in GRID
        }
        self.grain = np.random.default_rng(0).integers(0, 4, (7, 480, 640, 3), np.uint8)
        self.target, self.frames, self.due_t, self.glance_t = (0.5, 0.5), 0, 0.0, 0.0

    def __getattr__(self, name):
        return lambda *arguments: 1

    def read(self):
        self.due_t = max(self.due_t + TICK_S, time.perf_counter())
        time.sleep(max(self.due_t - time.perf_counter(), 0))
        self.frames += 1
        return True, cv2.add(self.faces[self.target], self.grain[self.frames % 7])


@contextlib.contextmanager
def stand_in_page(server):
    with connect(f"ws://127.0.0.1:{server.port}/socket/participant?token={server.token}") as page:

        def keep_up():
            with contextlib.suppress(Exception):
                for message in page:
                    if isinstance(message, str):
                        page.send(BEAT)

        threading.Thread(target=keep_up, daemon=True).start()
        yield


@contextlib.contextmanager
def chromium_page(server):
    """Not through Playwright, which keeps every message that the page receives and would look like a leak."""
    flags = ["--headless", "--window-size=1280,720", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--disable-quic", *["--no-sandbox"] * (os.geteuid() == 0)]
    profile = f"--user-data-dir={os.environ['GAZEARM_HOME']}/chromium"
    command = [os.environ.get("GAZEARM_CHROMIUM", "chromium"), *flags, profile, server.address()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
        try:
            yield browser
        finally:
            browser.terminate()


def memory_mb(pid="self"):
    """Resident memory, with shared pages divided among their users, of a process and then of all its descendants."""
    own_mb = int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1000
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return own_mb, sum(sum(memory_mb(child)) for child in children)


@contextlib.contextmanager
def running(webcam, page=stand_in_page):
    camera.open_capture = lambda number: webcam
    estimator = GazeEstimator()
    estimator.calibrate([estimator.observe(webcam.faces[point]) for point in GRID], GRID)
    save_profile(Profile("bench", calibration=estimator.calibration, settings={"assistance": 0}))
    options = Options(Scene(start=(230, 0)), "webcam", table_camera="sim", profile="bench")
    with free_use_log() as recorder, launched(options, Ending(), say=lambda line: None) as (session, server):
        session.activity = FreeUse(session, "", options.scene)
        session.logbook.open(recorder)
        warm_up()
        gc.freeze()
        sys.setswitchinterval(0.001)
        session.start()
        server.start()
        address = f"ws://127.0.0.1:{server.port}/socket/operator?token={server.token}"
        with page(server), connect(address, max_queue=1, ping_interval=None, close_timeout=0) as stalled:
            stalled.send(BEAT)
            time.sleep(3)
            deadline_t = time.perf_counter() + 30
            while session.mailbox.post(Start()).result():  # the browser may still be starting
                assert time.perf_counter() < deadline_t, session.notice
                time.sleep(0.5)
            yield session
        assert not session.crash, session.crash


def steer_to_and_fro(session, webcam):
    y = session.arm.bench.firmware.tip[1]
    if abs(y) > 40:
        webcam.target = SIDES[int(y < 0)]
    if time.perf_counter() > webcam.glance_t:  # or the hold would run out
        look, webcam.target = webcam.target if webcam.target in SIDES else SIDES[0], (0.5, 0.5)
        time.sleep(0.5)
        webcam.target, webcam.glance_t = look, time.perf_counter() + 5


def latencies(seconds=240):
    webcam, ticks_t, face_ms, stop_ms = Webcam(), [], [], []
    with running(webcam) as session:
        wire, feed, sent = [], session.table.camera, set()
        session.arm.bench.firmware.on_request = lambda frame: wire.append((frame.id, time.perf_counter()))

        def note(now, commands, events):
            ticks_t.append(now.t)
            moves_t = [t for kind, t in wire if kind == CP_MOVE and t > now.t]
            if any(isinstance(command, Move) for command in commands) and moves_t and now.gaze.t not in sent:
                face_ms.append(1000 * (moves_t[0] - now.gaze.t))
            sent.add(now.gaze.t)

        session.listeners.append(note)
        render, shown_t = feed.table.render, []
        feed.table._delay_s = 0  # the time is counted from the frame, so the camera's own delay is left out

        def render_and_note(t, tip, objects, held, hands):
            image = render(t, tip, objects, held, hands)
            if hands and not shown_t:
                shown_t.append(time.perf_counter())
            return image

        feed.table.render, rng, began = render_and_note, random.Random(0), time.perf_counter()
        while time.perf_counter() - began < float(seconds):
            wire.clear()
            if session.snapshot.screen["state"] == "stopped":  # the page lagged
                session.mailbox.post(Start())
            until_t = time.perf_counter() + rng.uniform(0.9, 1.2)
            while time.perf_counter() < until_t:
                steer_to_and_fro(session, webcam)
                time.sleep(0.02)
            if session.arm.bench.firmware.ahead_mm > 2 and webcam.target in SIDES:
                x, y, _ = session.arm.bench.firmware.tip
                shown_t.clear()
                feed.hands = [Hand(SimulatedHand(motion="rest", origin=(x + 115, y), reach=(x + 115, y)), 0)]
                time.sleep(0.25)
                stops_t = [t for kind, t in wire if kind == FORCE_STOP and t > shown_t[0]]
                if stops_t or session.arm.bench.firmware.moving:  # else it was already braking to turn round
                    stop_ms.append(1000 * (stops_t[0] - shown_t[0]) if stops_t else np.inf)
                feed.hands = []
    per_second = np.bincount((np.array(ticks_t) - ticks_t[0]).astype(int))[:-1]
    print("| Figure | Count | Median | 99th percentile | Target |\n|---|---|---|---|---|")
    print(
        f"| Ticks in each second | {len(per_second)} | {np.median(per_second):.0f} | {np.percentile(per_second, 1):.0f} (fewest) | 30 |"
    )
    for label, values, target in (
        ("Face frame to a move on the wire", face_ms, 40),
        ("Intruder's frame to a stop on the wire", stop_ms, 50),
    ):
        print(
            f"| {label} | {len(values)} | {np.median(values):.0f} ms | {np.percentile(values, 99, method='higher'):.0f} ms | {target} ms |"
        )


def soak(minutes=60):
    """A sighting of a hand while the arm moves adds a tick, so the rate alone says nothing of the loop's health."""
    webcam, ticks = Webcam(), []
    print(
        "| Minute | gazearm MB | Browser MB | Ticks a second | Moving with a hand in view | CPU a tick | Longest gap | Travel m |"
    )
    print("|---" * 8 + "|")

    def note(now, *_):
        ticks.append((now.t, time.thread_time(), bool(now.arm.moving and now.table and now.table.hands)))

    with running(webcam, chromium_page) as session:
        session.listeners.append(note)
        visitor = SimulatedHand(motion="dart", origin=(620, 80), reach=(330, 20), speed_mm_s=300, pause_s=20)
        session.table.camera.hands = [Hand(visitor, 0)]
        span_s, travel_mm, tip = float(minutes) * 10, 0.0, session.arm.bench.firmware.tip
        for sixth in range(1, 7):
            began = time.perf_counter()
            ticks.clear()
            while time.perf_counter() - began < span_s:
                steer_to_and_fro(session, webcam)
                if session.snapshot.screen["state"] == "stopped":
                    session.mailbox.post(Start())
                time.sleep(0.05)
                before, tip = tip, session.arm.bench.firmware.tip
                travel_mm += np.hypot(tip[0] - before[0], tip[1] - before[1])
            own_mb, browser_mb = memory_mb()
            t, cpu_s, watchful = np.array(ticks[:]).T
            loop = f"{np.diff(t) @ watchful[1:] / span_s:.0%} | {1000 * np.diff(cpu_s).mean():.1f} ms | {1000 * np.diff(t).max():.0f} ms"
            print(
                f"| {sixth * span_s / 60:g} | {own_mb:.0f} | {browser_mb:.0f} | {len(t) / span_s:.1f} | {loop} | {travel_mm / 1000:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["GAZEARM_HOME"]:
        soak(*sys.argv[2:]) if sys.argv[1:2] == ["soak"] else latencies(*sys.argv[1:])
