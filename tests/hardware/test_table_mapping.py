import math
import re

import cv2
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from gazearm.control import table_watch
from gazearm.control.safety.reasons import ViewProblem
from gazearm.control.scene import Scene, load_scene, save_scene
from gazearm.errors import InputError
from gazearm.hardware.arm import ArmState
from gazearm.hardware.table import hand_finder, landmarks, markers
from gazearm.hardware.table import mapping as maps
from gazearm.hardware.table.discs import MOST_DISCS, covering_discs
from gazearm.sim.table_camera import RenderedTable

ASIDE = (120, 200, 0)
ARM = ArmState(*ASIDE, ASIDE, 0, False, (), True, False, False)
BOUNDS = (165, 308, 65)
FAR = [(130, 279), (308, 0), (130, -279), (170, 0)]


@pytest.fixture(scope="module")
def table():
    return RenderedTable(Scene(), tilt_deg=6, delay_s=0)


@pytest.fixture(scope="module")
def plain(table):
    return table.render(0, ASIDE)


@pytest.fixture(scope="module")
def sheet(table):
    table.sheet = True
    image = table.render(0, ASIDE)
    table.sheet = False
    return image


@pytest.fixture
def clicks(table):
    rng = np.random.default_rng(0)
    poses = maps.suggested_poses(*BOUNDS, pick_z_mm=-45, carry_z_mm=0)
    return [((x, y, z), tuple(table.mapping.to_picture(x, y, z + 70) + rng.normal(0, 1 / 640, 2))) for x, y, z in poses]


def worst_mm(found, truth, height_mm=0):
    return max(math.dist(found.to_table(*truth.to_picture(*place, height_mm), height_mm), place) for place in FAR)


def test_the_sheet_gives_a_mapping_within_its_stated_error(table, sheet):
    found = maps.mapping_from_sheet(sheet, -70)
    assert worst_mm(found, table.mapping) < found.error_mm < 6
    assert abs(found.place_mm[2] / table.mapping.place_mm[2] - 1) < found.height_doubt
    taped = maps.mapping_from_sheet(sheet, -70, camera_height_mm=1070)
    assert taped.height_doubt < 0.03 and worst_mm(taped, table.mapping, 200) < 4


def test_the_printed_sheet_is_true_to_scale_and_fits_both_papers():
    pdf = maps.sheet_pdf()
    width, height = (float(points) * 25.4 / 72 for points in re.search(rb"MediaBox \[ 0 0 (\S+) (\S+)", pdf).groups())
    assert (width, height) == pytest.approx((279.4, 210))
    canvas = FigureCanvasAgg(markers.sheet_figure())
    canvas.draw()
    found = markers.find_markers(np.array(canvas.buffer_rgba())[..., :3].copy())
    for number, place in markers.SHEET.items():
        across, down = (found[number] * (width, height)).T
        corners = np.column_stack([down - (height - markers.FOLD_MM) + 79, across - width / 2])
        assert corners == pytest.approx(markers.corners_mm(*place, 42), abs=0.5)


def test_object_markers_run_over_pages_and_refuse_the_sheets_numbers():
    assert b"/Count 2" in maps.object_markers_pdf(range(40))
    with pytest.raises(InputError, match="0 to 987"):
        maps.object_markers_pdf([990])


def test_a_sheet_that_is_missing_mirrored_or_creased_is_refused(plain, sheet):
    creased = sheet.copy()
    creased[:, 320:] = np.roll(sheet[:, 320:], 9, axis=0)
    for image, words in ((plain, "Only 0"), (cv2.flip(sheet, 1), "mirrored"), (creased, "flat")):
        with pytest.raises(InputError, match=words):
            maps.mapping_from_sheet(image, -70)
    with pytest.raises(InputError, match="height must be"):
        maps.mapping_from_sheet(sheet, -70, camera_height_mm=108)


def test_clicks_give_a_mapping_within_its_stated_error(table, plain, clicks):
    found = maps.mapping_from_clicks(clicks, plain, -70)
    assert len(clicks) == 8 and worst_mm(found, table.mapping) < found.error_mm < 12


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda clicks: clicks[:4], "6 to 50"),
        (lambda clicks: [*clicks[:2], (clicks[2][0], (0.7, 0.7)), *clicks[3:]], "Click 3"),
        (lambda clicks: [(pose, (1 - u, v)) for pose, (u, v) in clicks], "mirrored"),
        (lambda clicks: [(pose, (640 * u, 480 * v)) for pose, (u, v) in clicks], "fractions"),
        (lambda clicks: [(pose, (0.5, 0.5)) for pose, _ in clicks], "spot"),
        (lambda clicks: [((200, y, z), uv) for (_, y, z), uv in clicks], "one line"),
        (lambda clicks: [(pose, None) for pose, _ in clicks], "numbers"),
    ],
)
def test_bad_clicks_are_refused_with_the_cause(plain, clicks, spoil, words):
    with pytest.raises(InputError, match=words):
        maps.mapping_from_clicks(spoil(clicks), plain, -70)


def test_a_mapping_survives_the_scene_file(table, tmp_path):
    path = tmp_path / "mine.toml"
    save_scene(table.scene, path)
    assert load_scene(path) == table.scene
    path.write_text(path.read_text().replace('landmarks = "', 'landmarks = "AAAA'))
    with pytest.raises(InputError, match="damaged"):
        load_scene(path)


def test_the_sight_margin_is_the_distance_to_the_nearest_unseen_place(table):
    mapping = table.mapping
    grid = np.mgrid[0:900:4, -900:900:4].reshape(2, -1).T
    uv = np.hstack(
        [mapping.project(np.column_stack([grid, np.full(len(grid), h)])) for h in (0, mapping.hand_height_mm)]
    )
    unseen = grid[(np.abs(uv - 0.5) > 0.49).any(axis=1)]
    for tip in np.array(FAR):
        along = np.clip(unseen @ tip / (tip @ tip), 0, 1)
        nearest_mm = np.linalg.norm(unseen - along[:, None] * tip, axis=1).min()
        assert nearest_mm - 7 < mapping.sight_margin_mm(*tip) <= nearest_mm
    assert mapping.sight_margin_mm(300, 900) == 0


def test_a_camera_that_sees_too_little_is_refused(table):
    assert maps.coverage_problem(table.mapping, *BOUNDS) is None
    close = table.mapping.model_copy(update={"focal": 1.3 * table.mapping.focal})
    assert "sees only" in maps.coverage_problem(close, *BOUNDS)
    assert maps.coverage_problem(close, 165, 230, 40) is None


def test_the_top_view_puts_a_place_where_its_corners_say(table, sheet):
    view = maps.top_view(sheet, table.mapping, [(50, -200), (50, 200), (350, 200), (350, -200)], (800, 600))
    across, down = markers.find_markers(view)[992].mean(axis=0)
    assert (50 + 300 * down, -200 + 400 * across) == pytest.approx(markers.SHEET[992], abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_discs_hold_every_pixel_at_every_height(table, seed):
    rng, mask = np.random.default_rng(seed), np.zeros((167, 223), np.uint8)
    for ends in rng.integers(0, 224, (1 + 5 * seed, 2, 2)).tolist():
        cv2.line(mask, *ends, 1, int(rng.integers(1, 20)))
    discs = np.array(covering_discs(mask > 0, table.mapping, (235, 0)))
    assert len(discs) <= MOST_DISCS
    for height_mm in (0, 90, maps.HAND_HEIGHT_MM):
        places = table.mapping.unproject((np.argwhere(mask)[:, ::-1] + 0.5) / (223, 167), height_mm)
        assert (np.linalg.norm(places[:, None] - discs[:, :2], axis=2) <= discs[:, 2]).any(axis=1).all()


def test_landmarks_know_a_real_table_in_another_light_and_notice_a_shift(data):
    video = cv2.VideoCapture(str(data / "hands/overhead/scholarsmate.avi"))
    frames, everywhere = [video.read()[1] for _ in range(300)], np.ones((48, 64), bool)
    stored = landmarks.describe(frames[1], everywhere)
    for image in (frames[9], frames[168], frames[299] // 3):
        assert landmarks.compare(stored, image, everywhere) == "same"
    assert landmarks.compare(stored, np.roll(frames[130], 8, axis=1), everywhere) == "moved"


def watched(scene, camera, arm=ARM, watch=None, start=0):
    watch = watch or table_watch.TableWatch(scene)
    return [watch.see(camera(t), t, arm, [], None) for t in np.arange(start, start + 0.8, 0.2)][-1].problem


def test_the_watch_says_what_is_wrong_at_the_start(table, monkeypatch):
    monkeypatch.setattr(hand_finder, "find_hands", lambda _: [])
    scene, other = table.scene, RenderedTable(Scene(), seed=5, tilt_deg=6)
    assert watched(scene, lambda t: cv2.resize(table.render(t, ASIDE) // 2, (960, 720))) is None
    assert watched(scene, lambda t: table.render(t, ASIDE), arm=None) == ViewProblem.NOT_HOMED
    assert watched(scene, lambda t: table.render(t, ASIDE)[:360]) == ViewProblem.RESIZED
    assert watched(scene, lambda t: np.roll(table.render(t, ASIDE), 9, axis=0)) == ViewProblem.KNOCKED
    assert watched(scene, lambda t: cv2.flip(other.render(t, ASIDE), 0)) == ViewProblem.UNRECOGNISED
    with pytest.raises(InputError, match="no table camera"):
        table_watch.TableWatch(Scene())


def test_an_exception_in_the_hand_finders_thread_surfaces_in_see(table, monkeypatch):
    monkeypatch.setattr(hand_finder, "find_hands", lambda _: 1 / 0)
    watch = table_watch.TableWatch(table.scene, threaded=True)
    with pytest.raises(ZeroDivisionError):
        for tick in range(290):
            assert watch.see(table.render(tick / 30, ASIDE), tick / 30, ARM).problem == ViewProblem.LEARNING
    watch.close()
