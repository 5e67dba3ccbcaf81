"""A whole protocol with simulated people, on virtual time."""

import math
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gazearm.control import own_code
from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S, Command, Event, Observation, Order, Setup
from gazearm.control.play.playset import MORE
from gazearm.control.scene import Scene, load_scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.mind import Mind
from gazearm.sim.people.person import Person, load_person
from gazearm.sim.rig import Rig
from gazearm.sim.table.hands import Hand
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.schedule import Planner, table_changes
from gazearm.study.log.reader import export_folder, open_log, sole_writer
from gazearm.study.progress import Progress, no_progress
from gazearm.study.run.course import Course, read_courses
from gazearm.study.run.recorder import Recorder, recording
from gazearm.study.run.referee import Outcome, runs_on

_GUIDE_LIMIT_S = 60.0
_PRESSES_AFTER_S = 0.5  # a switch, once the eyes are there


def recast(protocol: Protocol, choices: list[str]) -> Protocol:
    """Each choice is a simulated person for every group, or GROUP=PERSON."""
    people = {group.name: group.person for group in protocol.groups}
    for choice in sorted(choices, key=lambda choice: "=" in choice):
        group, _, person = choice.rpartition("=")
        people |= dict.fromkeys([protocol.group_named(group)] if group else people, person)
    groups = tuple(group.model_copy(update={"person": people[group.name]}) for group in protocol.groups)
    return protocol.model_copy(update={"groups": groups})


def rehearse(
    protocol: Protocol, path: Path, progress: Progress = no_progress, say: Callable[[str], None] = lambda line: None
) -> None:
    """An unfinished rehearsal of this protocol at `path` is resumed, any other replaced, and a real log refused."""
    planner = Planner(protocol, load_scene(protocol.scene))
    protocol.load_modes(live=False)
    if any(Settings(**protocol.settings(condition.name)).scans for condition in protocol.conditions):
        raise InputError("Simulated people cannot scan. Rehearse a copy of the protocol that selects by dwell.")
    people = {group.name: load_person(group.person) for group in protocol.groups}
    for person in people.values():
        Mind(person, 0)  # a faulty model is refused before anything is replaced
    cast = [group.name for group in protocol.groups for _ in range(group.size)]
    details: dict[str, object] = {
        "arm": "Simulated arm",
        "gaze": "Simulated people",
        "cast": cast,
        "people": {name: person.model_dump(mode="json") for name, person in people.items()},
        "scene": planner.scene.model_dump(mode="json"),
    }
    modes = {protocol.settings(condition.name)["mode"] for condition in protocol.conditions}
    details["own_code"] = {name: sha256 for name, sha256 in own_code.hashes.items() if name in modes}
    if path.exists():
        _clear_unless_unfinished(path, protocol, details, say)
    trials_each = protocol.visits * sum(condition.practice + condition.measured for condition in protocol.conditions)
    with recording(path, protocol, simulated=True) as recorder:
        planner.keep_to(recorder.protocol)
        for index, group in enumerate(cast):
            pseudonym = f"SIM{index + 1:02}"
            if (course := recorder.find(pseudonym)) is None:
                row = recorder.next_order_row(group)
                course = recorder.enrol(pseudonym, group, row, planner.plans(pseudonym, row, recorder.peers(group)))
            if course.step is None:
                continue
            sitting = _Sitting(recorder, course, planner, people[group])
            recorder.begin_session(sitting.rig.clock.now, seed=sitting.seed, **details)
            sitting.calibrate()
            while step := course.step:
                if step.kind == "trial" and step.plan:
                    sitting.run(step.plan)
                    recorder.writer.flush()
                    progress("Rehearsing", index * trials_each + step.plan.position, len(cast) * trials_each)
                elif step.kind == "calibration" and step.plan:  # of a later visit
                    sitting.calibrate()
                else:  # nobody is there to consent, answer or rest
                    recorder.note(course, "simulated", step)
            recorder.end_segment()


def _clear_unless_unfinished(
    path: Path, protocol: Protocol, details: dict[str, object], say: Callable[[str], None]
) -> None:
    with sole_writer(path):
        with open_log(path) as log:
            if not log.simulated:
                return
            courses = read_courses(log).values()
            same = log.protocol and not protocol.changes_from(log.protocol) and not (log.withdrawn or log.withdrawals())
            same = same and all(session.get(key, {}) == details[key] for session in log.sessions() for key in details)
            finished = sum(course.step is None for course in courses) == sum(group.size for group in protocol.groups)
        if same and not finished:
            say(f"Resuming the unfinished rehearsal in {path}.")
        else:
            say(f"Replacing the earlier rehearsal in {path}.")
            path.unlink()
            if export_folder(path).exists():
                say(f"{export_folder(path)} is still the earlier one's: export again.")


class _Sitting:
    """One simulated participant at the rig, with the operator's part played as `study run` asks."""

    def __init__(self, recorder: Recorder, course: Course, planner: Planner, person: Person) -> None:
        self._recorder, self._course, self._protocol, self._planner = recorder, course, planner.protocol, planner
        self.seed = zlib.crc32(f"{self._protocol.seed} {course.participant}".encode())
        self._person = person = person.individual(self.seed)
        self._eyes, self._mind = Eyes(person, self.seed), Mind(person, self.seed)
        self.rig = rig = Rig(scene=planner.scene)
        rig.order(Order("pause"))
        rig.sink = self._log
        self._last: Plan | None = None
        self._outcome: Outcome | None = None

    def _log(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        self._outcome = self._recorder.tick(self.rig.controller, now, commands, events) or self._outcome

    def calibrate(self) -> None:
        rig, recorder, course = self.rig, self._recorder, self._course
        recorder.begin_segment(course, rig.controller.setup)
        rig.calibrate(self._eyes.look)
        self._eyes.calibrated()
        rig.step(None)
        self._calibrated = rig.controller.setup.gaze_model
        recorder.note_calibration(course, "calibration", self._calibrated, rig.controller.setup.aspect)

    def run(self, plan: Plan) -> None:
        rig, recorder = self.rig, self._recorder
        scene = self._planner.scene_of(plan)
        if not (self._last and runs_on(self._last, self._outcome, plan, rig.tip)):
            self._go_to_start(plan, scene)
        rig.firmware.place_objects(plan.objects)
        setup = self._setup(plan, scene)
        rig.controller = Controller(setup)
        recorder.begin_segment(self._course, setup, plan)
        rig.order(Order("start"))
        behaviour = self._mind.begin(rig)
        hands = [Hand(spec, self.seed + 10 * plan.position + index) for index, spec in enumerate(scene.hands)]
        looks: deque[ScreenPoint] = deque(maxlen=round((self._person.reaction_s + _PRESSES_AFTER_S) / TICK_S))
        while recorder.prepared or recorder.referee:
            behaviour.see(rig.tip)
            if plan.target is None:  # an activity
                meant = rig.cue or rig.choices.get(plan.routine or "") or rig.choices.get(MORE) or rig.rest
            elif plan.destination:
                meant = behaviour.fetch(plan.target, plan.destination)
            else:
                meant = behaviour.reach(plan.target)
            looks.append(meant)
            if setup.settings.select_by == "switch" and looks.count(meant) == looks.maxlen and meant != rig.rest:
                rig.order(Order("switch"))
                looks.clear()
            rig.step(self._eyes.look(meant), [hand.step() for hand in hands])
            if rig.controller.supervisor.state != "running":
                raise InputError(f"The simulated arm stopped in trial {plan.position}: {rig.controller.reason}")
        rig.order(Order("pause"))
        rig.step(None)
        self._eyes.calibrated()

    def _setup(self, plan: Plan, scene: Scene) -> Setup:
        was = self.rig.controller.setup
        model = was.gaze_model if self._last and plan.block == self._last.block else self._calibrated
        self._last = plan
        activity = self._planner.tables[plan.condition].activity
        return replace(
            was,
            activity=activity,
            scene=scene,
            settings=Settings(**self._protocol.settings(plan.condition)),
            gaze_model=model,
        )

    def _go_to_start(self, plan: Plan, scene: Scene) -> None:
        assert plan.start
        rig = self.rig
        if changes := table_changes(rig.controller.scene, scene):
            rig.order(Order("configure", scene=rig.controller.setup.scene.model_copy(update=changes)))
        for _ in range(math.ceil(_GUIDE_LIMIT_S / TICK_S)):
            holding = rig.controller.objects.held is not None
            if rig.controller.supervisor.state == "stopped":
                rig.order(Order("release") if holding else Order("guide", place=(*plan.start, scene.levels.carry_z_mm)))
            rig.step(None)
            if rig.controller.supervisor.state == "stopped" and not holding:
                return
        raise InputError(f"The simulated arm could not get back to the start: {rig.controller.reason}")
