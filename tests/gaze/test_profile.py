import gzip
import json
from pathlib import Path

import cv2
import pytest

from gazearm.errors import InputError
from gazearm.gaze import GazeEstimator, Profile, delete_profile, list_profiles, load_profile, save_profile
from gazearm.live.profile_file import stored_gaze_model


def test_a_saved_profile_gives_the_same_estimates(looker):
    estimator = looker.calibrated("left")
    estimator.recentre([looker.features((0.3, 0.3))], (0.5, 0.5))
    profile = Profile("Zoë 2", calibration=estimator.calibration, window=(1536, 864), settings={"dwell_s": 0.8})
    save_profile(profile)
    loaded = load_profile("Zoë 2")
    assert loaded == profile
    assert loaded.estimator().eye == "left"
    assert loaded.estimator().predict(looker.features()) == estimator.predict(looker.features())


def test_a_format_1_profile_opens_whole_and_gives_the_estimates_that_it_gave(looker):
    """The file and the estimates were made by the release that wrote format 1."""
    stored = gzip.decompress(Path(__file__).with_name("profile_format_1.json.gz").read_bytes())
    save_profile(Profile("P01")).write_bytes(stored)
    profile, old = load_profile("P01"), json.loads(stored)
    assert old.pop("format_version") == 1
    assert profile.model_dump(mode="json", exclude={"calibration": {"lowered_below"}, "accuracy": True}) == old
    for uv, tilt_deg, scale, estimate in [
        ((0.3, 0.3), 0, 1, (0.1897, 0.3981)),
        ((0.7, 0.25), 0, 1, (0.5602, 0.3936)),
        ((0.25, 0.75), 15, 1, (0.0768, 0.6802)),
        ((0.8, 0.7), 0, 0.8, (0.7160, 0.9252)),
    ]:
        frame = cv2.warpAffine(looker.frame(uv), cv2.getRotationMatrix2D((320, 240), tilt_deg, scale), (800, 480))
        estimator = profile.estimator()
        assert estimator.predict(estimator.observe(frame)) == pytest.approx(estimate, abs=0.003)
    save_profile(profile)
    assert load_profile("P01") == profile


def test_names_match_in_any_letter_case():
    assert (list_profiles(), load_profile("p01")) == ([], None)
    save_profile(Profile("P01"))
    save_profile(Profile(" p01 ", settings={"sound": False}))
    assert list_profiles() == ["P01"]
    assert load_profile("P01").settings == {"sound": False}
    assert not load_profile("p01").estimator().calibrated
    assert (delete_profile("p01"), delete_profile("p01"), list_profiles()) == (True, False, [])


@pytest.mark.parametrize("name", ["", " ", "../x", "a/b", "a\\b", "a.b", "NUL", "com1", "-a", "a\nb", "x" * 41])
def test_unsafe_names_are_refused(name):
    for use in (Profile, load_profile, delete_profile):
        with pytest.raises(InputError, match="cannot name a profile"):
            use(name)


def test_a_failed_save_leaves_the_old_profile():
    save_profile(Profile("P01", settings={"speed": 1}))
    for value in (float("nan"), object()):
        with pytest.raises(InputError, match="cannot be saved"):
            save_profile(Profile("P01", settings={"speed": value}))
    assert load_profile("P01").settings == {"speed": 1}


def test_damaged_and_newer_files_are_named(looker):
    path = save_profile(Profile("P01", calibration=looker.calibrated().calibration))
    good = path.read_text()
    table = json.loads(good)
    for text, reason in [
        (good[:500], "damaged"),
        ("[]", "damaged"),
        (json.dumps(table | {"settings": {"speed": float("nan")}}), "damaged: NaN"),
        (json.dumps(table | {"window": [0, 5]}), "damaged: window"),
        (json.dumps(table | {"calibration": table["calibration"] | {"eye": "left"}}), "damaged.*weights"),
        (json.dumps(table | {"format_version": 3}), "newer gazearm"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=reason):
            load_profile("P01")


def test_a_file_copied_and_saved_again_in_notepad_loads_under_its_new_name():
    path = save_profile(Profile("P01", camera="C920"))
    text = json.dumps(json.loads(path.read_text()), indent=2)
    path.with_stem("P02").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_profile("P02") == Profile("P02", camera="C920")


def test_a_changed_camera_or_window_is_noticed():
    profile = Profile("P01", camera="C920", window=(1536, 864))
    assert profile.changes("C920", (1521, 864)) == profile.changes(None, None) == []
    camera, window = profile.changes("C270", (1536, 700))
    assert "C270" in camera
    assert "1536x700" in window


def test_a_format_1_profile_gathered_in_play_gets_left_and_right_controls(looker):
    estimator, sides = GazeEstimator(), [(0.14, 0.5), (0.86, 0.5)]
    estimator.calibrate([looker.features(side) for side in sides], sides)
    profile = Profile("P01", calibration=estimator.calibration, decoder={"spread": [0.09, 0.15]})
    assert not stored_gaze_model(profile, with_face=True).vertical
