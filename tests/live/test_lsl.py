import json
import math
import random
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from gazearm.errors import InputError
from gazearm.live import lsl
from gazearm.live.inputs.lsl_gaze import Channels
from gazearm.live.inputs.reading import Reading
from gazearm.live.inputs.streamed import Streamed
from gazearm.live.markers import MarkerOutlet

ONLY_LOOPBACK = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.xdist_group("real time")
def test_a_real_outlet_steers_and_any_lapse_stops_the_arm(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ONLY_LOOPBACK, "true"]).returncode:
        pytest.skip("needs a network namespace with only loopback: unshare and ip")
    script = Path(__file__).with_name("lsl_session.py")
    subprocess.run([*ONLY_LOOPBACK, sys.executable, script, "1200", tmp_path / "found.json"], check=True)
    found = json.loads((tmp_path / "found.json").read_text())
    assert len(found["stops_s"]) == 5 and max(found["stops_s"].values()) <= 0.6, found
    assert max(found["marker_errors_s"]) < 0.005
    assert {"selection", "motion_onset"} <= set(found["kinds"])


@pytest.fixture
def pylsl(monkeypatch):
    """A stand-in, so that nothing listens anywhere."""
    monkeypatch.delenv("LSLAPICFG", raising=False)
    monkeypatch.setattr(lsl, "library", Mock())
    return lsl.library()


@pytest.mark.parametrize("system", ["win32", "darwin"])
def test_markers_that_cannot_be_kept_on_this_machine_must_be_asked_for(pylsl, monkeypatch, tmp_path, system):
    monkeypatch.setattr(lsl, "sys", Mock(platform=system))
    with pytest.raises(InputError, match="set LSLAPICFG"):
        MarkerOutlet()
    monkeypatch.setenv("LSLAPICFG", str(tmp_path / "lsl_api.cfg"))
    with pytest.raises(InputError, match="not a file"):
        MarkerOutlet()
    pylsl.StreamOutlet.assert_not_called()
    (tmp_path / "lsl_api.cfg").touch()
    MarkerOutlet()
    pylsl.StreamOutlet.assert_called_once()


class Tracker(Streamed):
    name = "The tracker"


@pytest.mark.parametrize("rate_hz", [30, 120, 1200])
def test_any_rate_gives_one_reading_a_tick_with_less_noise_the_faster_it_is(rate_hz):
    source, rng, each = Tracker(), random.Random(0), rate_hz // 30
    taken = [
        source.take([Reading(tick / 30 - n / rate_hz, (rng.gauss(0.5, 0.05), 0.5)) for n in range(each)], tick / 30)
        for tick in range(300)
    ]
    assert [len(readings) for readings in taken] == [1] * 300
    assert statistics.stdev(reading.uv[0] for (reading,) in taken) < 1.4 * 0.05 / math.sqrt(each)


def test_a_backlog_or_a_wrong_clock_gives_no_gaze():
    source = Tracker()
    backlog = [Reading(t / 100, (0.93, 0.5)) for t in range(900, 975)]
    assert source.take(backlog, 10.0) == [] and "0.26 s late" in source.status
    assert source.take([Reading(1e9, (0.93, 0.5))], 10.0) == [] and "ahead of the clock" in source.status
    assert [reading.uv for reading in source.take([*backlog, Reading(9.99, (0.5, 0.5))], 10.0)] == [(0.5, 0.5)]


def described(*labels, count=None, unit=""):
    channels = "".join(f"<channel><label>{label}</label><unit>{unit}</unit></channel>" for label in labels)
    description = f"<desc><channels>{channels}</channels></desc>"
    return f"<info><channel_count>{count or len(labels)}</channel_count>{description}</info>"


@pytest.mark.parametrize(
    ("xml", "sample", "gaze"),
    [
        (described(count=2), [0.2, 0.7], (0.2, 0.7)),
        (described(count=2), [0, 0], None),
        (described(count=2), [math.nan, 0.7], None),
        (described(count=3), [0.2, 0.7, 0], None),
        (described("confidence", "pupil", "Gaze Y", "gaze_x"), [0.9, 3, 0.7, 0.2], (0.2, 0.7)),
        (described("x", "y", "left_validity", "right_validity"), [0.2, 0.7, 0, 0], None),
        (
            described(*(f"{eye}_{part}" for eye in ("left", "right") for part in ("x", "y", "valid"))),
            [0.9, 0.9, 0, 0.2, 0.7, 1],
            (0.2, 0.7),
        ),
    ],
)
def test_channels_are_found_by_their_labels(xml, sample, gaze):
    assert Channels.of(xml).gaze(sample) == gaze


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        (described(count=8), "Label them"),
        (described("x", "y", unit="pixels"), "in pixels"),
        (described("norm_pos_x"), "head-worn"),
    ],
)
def test_a_stream_that_would_be_misread_is_refused(xml, message):
    with pytest.raises(InputError, match=message):
        Channels.of(xml)
