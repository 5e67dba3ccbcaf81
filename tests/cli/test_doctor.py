import subprocess
import sys

from gazearm import checkups


def test_a_simulated_arm_needs_no_cable(monkeypatch):
    for slow in ("libraries", "models", "planner"):
        monkeypatch.setattr(checkups, slow, lambda: "fine")
    monkeypatch.setattr("gazearm.hardware.camera.list_cameras", lambda: [97])
    monkeypatch.setattr("time.sleep", (waits_s := []).append)
    found = {finding.name: finding for finding in checkups.findings("SIM")}
    assert found["Arm"].ok and "simulated arm" in found["Arm"].text
    assert [name for name, finding in found.items() if not finding.ok] == ["Cameras"]
    assert max(waits_s) < 1  # there is no camera to watch


def test_the_checks_load_nothing_heavy_until_they_run():
    code = "import sys, gazearm.checkups; print({'numpy', 'pydantic', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
