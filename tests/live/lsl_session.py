"""Run by test_lsl.py where there is only loopback: a real outlet steers a live session. Prints what was measured."""

import contextlib
import json
import math
import socket
import sys
import threading
import time
from pathlib import Path

from gazearm.control.scene import Scene
from gazearm.ending import Ending
from gazearm.launch import Options, launched
from gazearm.live import lsl
from gazearm.live.logbook import free_use_log
from gazearm.live.presence import Heard, Heartbeat, Opened, Page
from gazearm.live.requests import Start
from gazearm.study.log.reader import open_log

assert [name for _, name in socket.if_nameindex()] == ["lo"]
RATE_HZ = float(sys.argv[1])
pylsl = lsl.library()


class Tracker(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.sample, self.late_s, self.alive = [0.5, 0.5, 1], 0.0, True
        self.start()

    def run(self):
        outlet = pylsl.StreamOutlet(pylsl.StreamInfo("Eyes", "Gaze", 3, RATE_HZ, "float32", "test"))
        due = pylsl.local_clock()
        while self.alive:
            while due < pylsl.local_clock():
                if self.sample:
                    outlet.push_sample(self.sample, due - self.late_s)
                due += 1 / RATE_HZ
            time.sleep(0.002)


def wait(done, timeout_s=20):
    deadline = time.perf_counter() + timeout_s
    while not done():
        assert time.perf_counter() < deadline, session.gaze.status
        time.sleep(0.005)


def beat(now, *_):
    heartbeat = Heartbeat(visible=True, focused=True, pointer=None, width=1600, height=900)
    session.mailbox.tell(Heard(page, heartbeat, now.t + 1))


def stop_after(fault):
    """Seconds from the fault until the arm's last movement."""
    tracker.late_s, tracker.sample, start = 0.0, [0.07 if firmware.tip[1] > 0 else 0.93, 0.5, 1], firmware.tip
    wait(lambda: firmware.moving and math.dist(start, firmware.tip) > 20)
    began = moved = time.perf_counter()
    fault()
    while time.perf_counter() < began + 1.2:
        moved = time.perf_counter() if firmware.moving else moved
        time.sleep(0.005)
    return moved - began


tracker, page = Tracker(), Page("participant")
with Ending() as ending, contextlib.ExitStack() as closing:
    recorder = closing.enter_context(free_use_log())
    options = Options(Scene(), "lsl", settings={"speed_mm_s": 60})
    session, _ = closing.enter_context(launched(options, ending, lambda line: None))
    firmware = session.arm.bench.firmware
    session.logbook.send_markers()
    session.logbook.open(recorder)
    markers = pylsl.StreamInlet(pylsl.resolve_byprop("type", "Markers", timeout=10)[0])
    markers.open_stream(10)
    session.mailbox.tell(Opened(page))
    session.listeners.append(beat)
    session.start()
    wait(lambda: session.snapshot.now.pages.participant_visible)
    assert not session.mailbox.post(Start()).result(20)
    stops_s = {
        "stalls": stop_after(lambda: setattr(tracker, "sample", None)),
        "goes invalid": stop_after(lambda: setattr(tracker, "sample", [*tracker.sample[:2], 0])),
        "falls behind": stop_after(lambda: setattr(tracker, "late_s", 0.4)),
        "dies": stop_after(lambda: setattr(tracker, "alive", False)),
    }
    tracker = Tracker()
    stops_s["comes back, and stalls"] = stop_after(lambda: setattr(tracker, "sample", None))
    sent, stamps = markers.pull_chunk(timeout=0.2)

with open_log(recorder.writer.path) as log:
    lead_s = log.sessions()[0]["lsl_clock_lead_s"]
    logged = [row["t"] + lead_s for row in log.rows("SELECT t FROM ticks WHERE events LIKE '%\"selected\"%'")]
marked = [stamp for (text,), stamp in zip(sent, stamps, strict=True) if text.startswith("selection")]
errors_s = [abs(mark - t) for mark, t in zip(marked, logged, strict=True)]
kinds = sorted({text.split()[0] for (text,) in sent})
Path(sys.argv[2]).write_text(json.dumps({"stops_s": stops_s, "marker_errors_s": errors_s, "kinds": kinds}))
