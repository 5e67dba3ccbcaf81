"""The set-up, turned by hand on virtual time: reopening, unfinished work, and the arm's moves."""

import contextlib
import math
import random
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gazearm.activities.setup import cameras, places, storing
from gazearm.activities.setup import requests as asked
from gazearm.activities.setup.draft import Draft
from gazearm.activities.setup.guide import GuidedSetup
from gazearm.activities.setup.steps import TRAIL
from gazearm.control.messages import Setup
from gazearm.control.scene import Scene, editing, example_scene, load_scene, save_scene, saved_scene_path
from gazearm.control.scene.geometry import KeepOutZones
from gazearm.control.scene.teaching import UNTAUGHT
from gazearm.errors import InputError
from gazearm.files import data_folder
from gazearm.hardware.dobot.driver import Dobot
from gazearm.live.inputs.arm import ArmLink
from gazearm.live.inputs.bench import SimulatedBench
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.inputs.table import TableSource
from gazearm.live.loop import Session
from gazearm.live.presence import Heard, Heartbeat, Opened, Page
from gazearm.live.requests import BackToHomePage, Clear, EmergencyStop, Home, Pause, Start
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort

ROOT = Path(__file__).parents[2]
LAMP = {"corners": [(-40, -300), (20, -300), (20, -200), (-40, -200)]}


class Operator(SimulatedBench):
    """The arm is homed as soon as it is found. `port` is the arm that the set-up believes it has."""

    def __init__(self, reopen, port):
        super().__init__(example_scene("blocks"))
        self.port, self.clock, self.page = port, VirtualClock(), Page("operator")
        self.firmware = Firmware(self.clock)
        setup = Setup(Scene(), real_arm=True, table_camera=False, latched="The arm is not connected yet.")
        self.session = Session(setup, Pointer(True), ArmLink(self, as_real=True), TableSource())
        self.session.seat.begin(None, {})
        self.session.activity = GuidedSetup(self.session, reopen)
        self.session.mailbox.tell(Opened(self.page))
        self.tick()

    def open_arm(self, assume_homed):
        return Dobot(MemoryPort(self.firmware), self.clock, assume_homed=True), "Simulated arm"

    @property
    def panel(self):
        return self.session.snapshot.status["panel"]

    def tick(self):
        self.clock.sleep(0.05)
        beat = Heartbeat(visible=True, focused=True, width=1366, height=650)
        self.session.mailbox.tell(Heard(self.page, beat, self.clock.now()))
        self.session.tick(self.clock.now)

    def ask(self, request):
        """Gives any refusal, once the arm has finished what it was asked."""
        answer = self.session.mailbox.post(request)
        while not answer.done():
            time.sleep(0.001)
            self.tick()
        began_t = self.clock.now()
        while self.session.snapshot.screen["state"] == "guided":
            self.tick()
            assert self.clock.now() < began_t + 60, f"{request!r} never arrives: {self.session.controller.reason}"
        self.tick()
        return answer.result()

    def do(self, *requests):
        for request in requests:
            assert self.ask(request) is None

    def take_the_arm(self):
        self.do(asked.Turn(to="stop"), EmergencyStop(), asked.FindArm())
        for _ in range(10):
            self.tick()

    def teach(self, level, z_mm):
        while (gap_mm := z_mm - self.firmware.tip[2]) < -0.95 or gap_mm > 0.95:
            self.do(asked.Nudge(up_mm=gap_mm))
        self.do(asked.Teach(level=level))

    def mark(self, kind, x, y):
        return self.ask(asked.Mark(kind=kind, at=Draft(self.session.controller.scene).view.to_screen(x, y)))

    def save(self, name, **fields):
        return self.ask(asked.Turn(to="save")) or self.ask(asked.Save(name=name, **fields))

    def written(self):
        """Waits for the disk's thread, and closes nothing: a kill could come now."""
        self.session.chores.disk.submit(int).result()


@pytest.fixture
def start():
    with contextlib.ExitStack() as closing:

        def started(reopen="", port="sim"):
            operator = closing.enter_context(contextlib.closing(Operator(reopen, port)))
            closing.callback(operator.session.close)
            return operator

        yield started


@pytest.fixture
def room():
    """A set-up that an earlier gazearm saved, with what a person then added by hand."""
    scene = load_scene(ROOT / "tests/web/scene_format_1.toml")
    scene = editing.changed(scene, memory="detour", limits={"speed_mm_s": 30}, bounds={"half_angle_deg": 60})
    scene = editing.changed(scene, keep_out=[editing.seat_zone(scene), LAMP])
    save_scene(scene, path := saved_scene_path("room"))
    text = path.read_text().replace("speed_mm_s = 30.0", "speed_mm_s = 30.0  # any faster startles")
    path.write_text(f"# Room #4, by the window\n{text}".replace("red block", "block #1"))
    return load_scene("room")


def differences(before, after):
    return {key for key, value in before if getattr(after, key) != value}


def test_saving_a_reopened_set_up_keeps_all_of_it_and_needs_no_equipment(start, room):
    for _ in range(2):
        operator = start("Room")
        assert operator.panel["to_do"] == {} and operator.save("room") is None
        assert operator.session.arm.dobot is None and "Start a session" in operator.ask(Start())
        assert load_scene("room") == room
        comments = saved_scene_path("room").read_text().partition("format")[0]
        assert comments == "# Room #4, by the window\n# speed_mm_s: any faster startles\n"


def test_another_seat_moves_only_the_seat_s_zone(start, room):
    operator = start("room")
    operator.do(asked.ChooseLayout(seat="behind", tool="suction"))
    assert operator.save("room") is None
    saved = load_scene("room")
    assert differences(room, saved) == {"seat", "keep_out"}
    assert saved.keep_out == (editing.seat_zone(saved), room.keep_out[1])


def test_a_seat_whose_zone_covers_an_object_asks_for_the_table_again(start, room):
    save_scene(editing.changed(room, objects=[{"x": 160, "y": 255, "name": "cup"}]), saved_scene_path("room"))
    operator = start("room")
    operator.do(asked.ChooseLayout(seat="left", tool="suction"))
    assert "cup is in, against or behind a keep-out zone" in operator.save("room")
    operator.do(asked.Remove(kind="objects", index=0))
    assert operator.save("room") is None


def test_looking_for_cameras_or_changing_the_face_s_keeps_the_table_camera_s_place(start, room):
    operator = start("room")
    operator.do(asked.FindCameras(), asked.UseCameras(gaze="webcam:2", table="sim"))
    assert operator.save("room") is None and differences(room, load_scene("room")) == {"devices"}
    operator = start("room")
    operator.do(asked.UseCameras(gaze="pointer", table=None), asked.FindCameras())
    operator.do(asked.UseCameras(gaze="pointer", table="sim"))
    assert set(operator.panel["to_do"]) == {"stop", "arm", "table_camera"}


def test_another_tool_asks_for_the_heights_and_the_camera_again_and_keeps_the_rest(start, room):
    operator = start("room")
    operator.do(asked.ChooseLayout(seat="front", tool="gripper"), asked.ChooseLayout(seat="front", tool="suction"))
    assert operator.panel["to_do"] == {}  # it was only passed through, as the arrow keys do
    operator.do(asked.ChooseLayout(seat="front", tool="gripper"))
    assert "rehearse" in operator.save("room") and "rehearse" in operator.ask(Home(everyone_is_clear=True))
    operator.take_the_arm()
    assert "Teach the table's height" in operator.save("room")
    assert operator.panel["must_move_clear"] and "over an obstacle" in operator.ask(asked.Nudge(up_mm=-5))
    operator.do(asked.MoveClear())
    operator.teach("floor", -55)
    operator.teach("pick", -30)
    assert "height has changed" in operator.save("room")
    scene = operator.session.controller.scene
    assert differences(room, scene) <= {"tool", "heights", "bounds", "keep_out"}
    assert scene.bounds.half_angle_deg == 60 and scene.keep_out[1:] == room.keep_out[1:]


def test_lower_objects_keep_the_camera_and_a_carrying_height_that_was_raised(start, room):
    room = editing.changed(room, heights=room.heights.model_dump() | {"carry_z_mm": 15})
    save_scene(room, saved_scene_path("room"))
    operator = start("room")
    operator.take_the_arm()
    operator.do(asked.MoveClear())
    operator.teach("pick", -55)
    for _ in range(17):
        operator.do(asked.Nudge(up_mm=-5))
    assert "Teach the heights again" in operator.ask(asked.Nudge(up_mm=-5))
    assert operator.save("room") is None
    saved = load_scene("room")
    assert saved.table_camera == room.table_camera and saved.objects == room.objects
    assert (saved.heights.pick_z_mm, saved.heights.carry_z_mm) == pytest.approx((-55, 15), abs=1)


def test_what_the_simulator_measured_never_serves_a_real_arm(start, room):
    assert storing.arm_of("room") == "sim" and storing.arm_of("") == storing.arm_of("blocks") == "auto"
    operator = start("room", port="COM3")
    assert set(operator.panel["to_do"]) == {"cameras", "stop", "arm", "heights"}
    scene = operator.session.controller.scene
    assert scene.table_camera is None and (scene.obstacles, scene.keep_out) == (room.obstacles, room.keep_out)


def test_practice_on_a_real_table_cannot_replace_it_unasked(start, room):
    save_scene(editing.changed(room, devices={"arm": "COM3"}), saved_scene_path("room"))
    operator = start("room")
    assert operator.panel["name"] == "room" and operator.panel["to_do"] == {}
    operator.take_the_arm()
    assert operator.panel["name"] == "" and "heights" in operator.panel["to_do"]


def test_a_change_made_to_the_file_meanwhile_is_kept_too(start, room):
    operator = start("room")
    operator.do(asked.Remove(kind="obstacles", index=0))
    save_scene(editing.changed(room, objects=room.objects[:1]), saved_scene_path("room"))
    assert operator.save("room") is None
    assert load_scene("room") == editing.changed(room, objects=room.objects[:1], obstacles=[])


def test_replacing_another_set_up_keeps_what_guards_it_unless_told(start, room):
    bare = editing.changed(room, obstacles=[], keep_out=room.keep_out[:1], limits={})
    save_scene(bare, saved_scene_path("bare"))
    operator = start("bare")
    assert "already a set-up called room" in operator.save("room") and operator.panel["taken"] == "room"
    assert operator.save("room", if_taken="keep_guards") is None and load_scene("room") == room
    assert start("bare").save("room", if_taken="drop_guards") is None and load_scene("room") == bare


def test_an_example_s_name_is_refused_unless_the_set_up_has_it_already(start, room):
    operator = start("room")
    for name in ("blocks", "Empty"):
        assert "example" in operator.save(name, if_taken="drop_guards")
    assert not saved_scene_path("blocks").exists()
    barred = editing.changed(room, objects=[{"x": 302, "y": 0}])  # in the seat's zone, as was once allowed
    save_scene(barred, saved_scene_path("blocks"))
    operator = start("blocks")
    assert "keep-out zone" in operator.panel["things"][0]["barred"] and operator.mark("object", 200, 150) is None
    assert operator.save("blocks") is None and len(load_scene("blocks").objects) == 2


def test_work_survives_a_kill_and_is_offered_until_it_is_saved(start):
    killed = start()
    killed.do(asked.ChooseLayout(seat="left", tool="gripper"), asked.UseCameras(gaze="pointer", table=None))
    killed.take_the_arm()
    killed.teach("floor", -20)
    killed.written()

    again = start()
    assert again.panel["step"] == "offer" and "Carry on" in again.ask(asked.Turn(to="cameras"))
    assert start(port="auto").panel["step"] == "layout"  # practice is not offered for a real table
    again.do(asked.Resume())
    assert again.panel["step"] == "stop" and again.panel["taught"] == killed.panel["taught"]
    again.take_the_arm()
    again.teach("pick", -8)
    again.do(asked.Turn(to="table"))
    assert not (again.mark("object", 200, -100) or again.mark("corner", 0, -200))
    again.written()
    assert not list(data_folder().glob("scenes/*"))

    last = start()
    last.do(asked.Resume())
    assert last.panel["step"] == "table" and last.panel["top"] == again.panel["top"]
    last.do(asked.UndoZone())
    assert last.save("new") is None
    last.written()
    saved = load_scene("new")
    assert (saved.seat, saved.tool, len(saved.objects)) == ("left", "gripper", 1)
    assert saved.heights.floor_z_mm == pytest.approx(-20, abs=1) and start().panel["step"] == "layout"


def test_an_unfinished_change_is_offered_for_its_own_table_and_can_be_discarded(start, room):
    looked_at = start("room")
    looked_at.do(asked.Turn(to="heights"))
    looked_at.written()
    assert start("room").panel["step"] == "layout"
    looked_at.do(asked.Remove(kind="objects", index=0))
    looked_at.written()
    assert start("empty").panel["step"] == "layout" and start().panel["offer"]["reopened"] == "room"
    start().do(asked.Postpone(), asked.Turn(to="cameras"))
    operator = start("room")
    assert operator.ask(BackToHomePage()) is None  # the way back to the home page is open
    operator = start("room")
    operator.do(asked.Discard())
    assert operator.session.controller.scene == room and start("room").panel["step"] == "layout"


def test_damaged_work_or_a_folder_that_cannot_hold_it_does_not_end_the_set_up(start):
    operator = start()
    operator.do(asked.ChooseLayout(seat="left", tool="suction"))
    operator.written()
    (path,) = data_folder().rglob("*.json")
    path.write_bytes(path.read_bytes()[:100])
    operator = start()
    path.unlink()
    path.mkdir()
    operator.do(asked.ChooseLayout(seat="right", tool="suction"))
    operator.written()
    operator.tick()
    assert "would not survive a crash" in operator.panel["not_kept"]


def test_going_back_from_clicking_the_tip_to_teach_the_table_again(start, room):
    operator = start("room")
    operator.take_the_arm()
    operator.do(asked.Turn(to="table_camera"), asked.BeginClicks())
    assert operator.panel["clicks"] == [1, 8]
    operator.do(asked.Turn(to="heights"), asked.Teach(level="floor"))
    assert operator.panel["clicks"] is None and list(operator.panel["taught"]) == ["floor"]
    assert "Teach the heights first" in operator.ask(asked.BeginClicks())


def test_no_order_of_requests_ends_the_program_or_leaves_the_arm_waiting(start, room):
    operator, chance = start("room"), random.Random(3)
    operator.take_the_arm()
    requests = [
        *(asked.Turn(to=step) for step in TRAIL),
        *(asked.Teach(level=level) for level in ("floor", "pick", "carry")),
        *(asked.Nudge(up_mm=20), asked.Nudge(up_mm=-5), asked.MoveClear(), asked.ForgetHeights(), asked.TurnAside()),
        *(asked.BeginClicks(), asked.ClickTip(at=(0.5, 0.5)), asked.CloseZone(), asked.Resume(), Pause()),
        *(asked.ChooseLayout(seat="right", tool=tool) for tool in ("suction", "gripper")),
        asked.Remove(kind="keep_out", index=7),
    ]
    done = [operator.ask(chance.choice(requests)) is None for _ in range(70)]
    assert sum(done) > 25 and operator.session.crash is None


def test_a_move_that_has_no_way_is_given_up_with_the_reason(start, room):
    wall = [{"x": x, "y": -90, "radius_mm": 30} for x in range(130, 320, 40)]
    save_scene(editing.changed(room, obstacles=wall, objects=[]), saved_scene_path("room"))
    operator = start("room")
    operator.take_the_arm()
    operator.do(asked.TurnAside())
    assert "could not get there" in operator.session.notice and operator.firmware.tip[1] > -60


def test_the_gate_knows_each_change_at_once_however_the_arm_was_connected(start):
    operator = start()
    scene = lambda: operator.session.controller.scene  # noqa: E731
    operator.do(Clear(), asked.ChooseLayout(seat="left", tool="gripper"))
    assert scene().tool == "gripper" and scene().heights == UNTAUGHT
    assert KeepOutZones(scene()).tip_distance_mm(150, 400) == 0 < KeepOutZones(scene()).tip_distance_mm(400, 0)
    for corner in [*LAMP["corners"], (-38, -302)]:  # the first corner again closes it
        assert not operator.mark("corner", *corner)
    assert len(scene().keep_out) == 2
    assert not operator.ask(asked.Remove(kind="keep_out", index=1)) and len(scene().keep_out) == 1
    assert "where the person sits stays" in operator.ask(asked.Remove(kind="keep_out", index=0))


@pytest.mark.parametrize("seat", ["front", "left", "right", "behind"])
def test_the_set_up_s_own_moves_keep_clear_of_all_that_is_on_the_table(seat, room):
    draft = Draft(editing.changed(room, obstacles=[{"x": 270, "y": 90, "radius_mm": 40}]))
    draft.lay_out(seat, "suction")
    scene = draft.scene
    for x, y, _ in (places.aside(scene, draft.x_bias_mm), *places.to_click(scene, draft.x_bias_mm)):
        assert KeepOutZones(scene).gap_mm(x, y) >= 10 and places.may_descend(scene, x, y)
        assert min(math.dist((x, y), (item.x, item.y)) for item in scene.objects) > 30


def test_the_lens_s_height_is_read_and_refused_in_centimetres():
    typed = ("108", " 108,5 ", "108.5 CM", "")
    assert [cameras.lens_height_mm(text) for text in typed] == [1080, 1085, 1085, None]
    for text in ("1080", "1.08", "44", "108 mm", "-100", "nan"):
        with pytest.raises(InputError, match=f"centimetres, from 45 to 300.*'{text}'"):
            cameras.lens_height_mm(text)


def test_in_the_drawing_the_screen_is_beside_the_arm_and_hides_none_of_its_work():
    drawn = {part.get("id"): part.attrib for part in ElementTree.parse(ROOT / "app/web/pages/layout.svg").iter()}

    def place_mm(name, x, y):
        return complex(float(drawn[name][x]), float(drawn[name][y])) * 10 / 2.4

    base, head = place_mm("base", "cx", "cy"), place_mm("head", "cx", "cy")
    far_edge, near_edge = place_mm("screen", "x1", "y1"), place_mm("screen", "x2", "y2")

    def aside_deg(place):
        turn = (place - head) / (base - head)
        return abs(math.degrees(math.atan2(turn.imag, turn.real)))

    reach_mm = Scene().bounds.outer_mm
    assert aside_deg((far_edge + near_edge) / 2) < 31 and abs(near_edge - base) > reach_mm + 200
    assert aside_deg(near_edge) > math.degrees(math.asin(reach_mm / abs(head - base))) - 0.5
