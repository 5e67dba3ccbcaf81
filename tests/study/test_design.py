import itertools
import math
from collections import Counter

import pytest

from gazearm.control.scene import Scene, load_scene
from gazearm.control.scene.geometry import fixed_obstacles, obstacle_gap_mm
from gazearm.errors import InputError
from gazearm.study.design.balance import latin_square
from gazearm.study.design.protocol import Protocol, load_protocol
from gazearm.study.design.roster import Booking, read_roster
from gazearm.study.design.schedule import Planner
from gazearm.study.run.course import steps_of
from gazearm.study.run.recorder import recording

ONE = '[[conditions]]\nname = "a"\ntrials = 1\n'


@pytest.mark.parametrize("count", range(1, 9))
def test_the_latin_square_balances_place_and_succession(count):
    rows = latin_square(count)
    assert all(sorted(row) == list(range(count)) for row in rows)
    places = Counter(cell for row in rows for cell in enumerate(row))
    pairs = Counter(pair for row in rows for pair in itertools.pairwise(row))
    assert (len(places), len(pairs)) == (count**2, count * (count - 1))
    assert len(set(places.values())) == 1 >= len(set(pairs.values()))


def test_each_group_gets_every_order_however_people_arrive(tmp_path):
    with recording(tmp_path / "log.sqlite", load_protocol("pick-and-place")) as recorder:
        for index, group in enumerate("ababbbaabaab"):
            recorder.enrol(f"Declined{index}", group, recorder.next_order_row(group), [])
            course = recorder.enrol(f"P{index}", group, recorder.next_order_row(group), [])
            recorder.note(course, "consent", course.step, given="consent")
    assert len({(course.group, course.order_row) for course in recorder.courses.values() if course.consented}) == 12


def test_targets_follow_the_seed_and_are_reachable_among_decoys():
    protocol, scene = load_protocol("pick-and-place"), load_scene("blocks")
    planner = Planner(protocol, scene)
    plans = planner.plans("P01", 0)
    assert plans == Planner(protocol, scene).plans("p01", 0) != planner.plans("P02", 0)
    assert plans != Planner(protocol.model_copy(update={"seed": 2}), scene).plans("P01", 0)
    assert len({plan.target_object for plan in plans}) > 2
    for plan in plans:
        places = [*plan.objects, plan.destination]
        assert len(places) == 5
        assert 120 <= math.dist(plan.start, plan.target) <= 260
        assert min(scene.bounds.depth_mm(*place) for place in places) >= 8
        assert min(obstacle_gap_mm(*place, fixed_obstacles(scene)) for place in places) > 4
        assert min(itertools.starmap(math.dist, itertools.combinations(places, 2))) >= 50


def test_no_target_lies_beyond_a_wall():
    scene = Scene(start=(180, -150), keep_out=[{"corners": [(100, 40), (400, 160), (400, 170), (100, 50)]}])
    protocol = Protocol(decoys=1, conditions=[{"name": "a", "trials": 60}])
    assert all(plan.target[1] < 0.4 * plan.target[0] for plan in Planner(protocol, scene).plans("P", 0))
    with pytest.raises(InputError, match=r"cannot get to \(150, 200\)"):
        Planner(Protocol(conditions=[{"name": "a", "targets": [{"at": (150, 200)}]}]), scene)
    with pytest.raises(InputError, match="no room"):
        Planner(protocol.model_copy(update={"distance_mm": (900, 1000)}), scene)


def test_a_speed_that_the_arm_would_not_reach_is_refused():
    protocol = Protocol(conditions=[{"name": "fast", "trials": 1, "speed_mm_s": 50}])
    with pytest.raises(InputError, match=r"'fast' asks for 50 mm/s.*keeps to 30"):
        Planner(protocol, Scene(limits={"speed_mm_s": 30}))


def test_no_listed_target_is_left_out():
    protocol = Protocol(conditions=[{"name": "a", "trials": 1, "targets": [{"at": (200, 90)}, {"at": (200, -90)}]}])
    with pytest.raises(InputError, match="more targets than it has trials"):
        Planner(protocol, Scene())


def test_a_title_is_not_taken_for_a_roster_s_headings(tmp_path):
    (tmp_path / "r.csv").write_text("Study,Code\nReach,R1\npseudonym,name,id\nOak,Real Name,485777\n")
    protocol = Protocol(conditions=[{"name": "a", "trials": 1}])
    assert read_roster(tmp_path / "r.csv", protocol) == [Booking("Oak", "all", {})]


def test_steps_have_breaks_and_questions_where_the_protocol_says():
    protocol = Protocol(
        break_every=2,
        order="listed",
        conditions=[{"name": "a", "practice": 1, "trials": 2}, {"name": "b", "trials": 1}],
        fields=[{"name": "fatigue", "ask": "condition"}],
    )
    kinds = [step.kind for step in steps_of(protocol, Planner(protocol, Scene()).plans("P", 0))]
    assert " ".join(kinds) == "consent calibration validation trial trial break trial fields break trial fields"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("seed = 1", "conditions: this is missing"),
        (ONE + "asistance = 1", "did you mean 'assistance'"),
        (ONE + ONE, "two conditions are called 'a'"),
        ('[[conditions]]\nname = "a"', "number of measured trials"),
        (ONE + "time_limit_s = nan", "time_limit_s"),
        ("format = 2\n" + ONE, "format"),
    ],
)
def test_a_bad_protocol_is_explained(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_protocol(tmp_path / "p.toml")


def test_a_protocol_may_be_typed_in_any_case(tmp_path):
    (tmp_path / "p.toml").write_text(ONE + 'Mode = "Step"\nMemory = "Utility"\nTask = "Pick and place"')
    (condition,) = load_protocol(tmp_path / "p.toml").conditions
    assert (condition.mode, condition.memory, condition.task) == ("step", "utility", "pick-and-place")


@pytest.mark.parametrize(
    "text",
    [
        "pseudonym,group,GMFCS,age\nP01,slow,II,7.5\nP02,quick,,\n",
        "\ufeffsep=;\r\nMarch;;;;\r\n;;;;\r\nName;Participant ID;Group ;gmfcs;Age\r\n"
        "x, y;P01;Slow;ii;7,5\r\n;;;;\r\nz; P02 ;QUICK\r\n",
        '\tID\tage\tgroup\tGMFCS\n\t"P01"\t7.5\tslow\tII\n\n\tP02\t\tquick\t\t\t\n',
    ],
)
def test_a_roster_as_spreadsheets_save_it(small, tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    expected = [Booking("P01", "slow", {"GMFCS": "II", "age": 7.5}), Booking("P02", "quick", {})]
    assert read_roster(tmp_path / "r.csv", small) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,group\nx,slow", "needs a row of headings"),
        ("id,group\nP01,slow\np01,quick", "line 3: p01 is listed twice"),
        ("id,group\nP01,quik", "line 2.*did you mean 'quick'"),
        ("id,group\n../P01,slow", "line 2.*pseudonym"),
        ("id;group;age\nP01;slow;1,234", "age must be a number"),
        ('id,group,remark\nP01,slow,"open\nP02,slow,x', "line 3"),
        ("id,group\n", "lists nobody"),
        ("ID,Participant,Group\nP01,Real Name,slow", "both 'participant' and 'id'"),
        ("Participant,Group\nReal Name,slow", "line 2.*may be a real name"),
    ],
)
def test_a_bad_roster_is_explained(small, tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_roster(tmp_path / "r.csv", small)
