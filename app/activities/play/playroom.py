"""An activity in a live session. The controller plays it; this teaches it, saves it and says what the pages show."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from gazearm import examples, views
from gazearm.activities.play import requests as asks
from gazearm.activities.play.lesson import Lesson, changed, whole_table
from gazearm.activities.play.sheet import Sheet
from gazearm.control.messages import Event, Observation, Order
from gazearm.control.play.choose import Choose, Stage
from gazearm.control.play.legs import UNTAUGHT_PAPER, misfit
from gazearm.control.play.playset import (
    PictureName,
    Playset,
    ShapeName,
    SoundName,
    load_playset,
    save_playset,
    saved_playset_path,
)
from gazearm.control.play.run import Run
from gazearm.control.safety.states import State
from gazearm.control.scene import Devices, Scene
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.live import keepsakes, pictures
from gazearm.live.activity import Activity, File
from gazearm.live.console import come_to_rest
from gazearm.live.inputs.bench import SimulatedBench
from gazearm.live.loop import Session
from gazearm.live.requests import Request
from gazearm.shelves import all_names, path_for_a_copy
from gazearm.sim.table.toys import Toys

_ON_TRIAL = "the new routine"
_OVERLAY_CLOSES_S = 1.0
_MOST_BYTES = {"picture": pictures.MAX_UPLOAD_BYTES, "word": 2_000_000}


async def set_table_for(session: Session, name: str, table: Scene | None = None) -> Playset:
    """Stop, and put an activity's toys on `table`, or without one use the activity's own simulated table."""
    if name not in all_names("activities"):
        raise InputError(f"There is no activity called '{name}'. Reload the page.")
    playset = await session.chores.do(load_playset, name)
    await come_to_rest(session)
    await lay_table(session, playset.laid_on(table) if table else playset.table)
    return playset


async def lay_table(session: Session, scene: Scene) -> None:
    """With the arm at rest, and no activity. The table camera stays where it is."""
    scene = scene.model_copy(update={"table_camera": session.controller.scene.table_camera})
    await session.chores.do(session.table.use, scene)
    session.arm.bench.lay_out(scene)
    session.renew_controller(scene=scene, activity=None)
    if not session.arm.is_real:
        session.order(Order("guide", place=(*scene.start, scene.levels.carry_z_mm)))


class Playroom(Activity):
    script = "play.js"
    requests = asks.ALL

    def __init__(self, session: Session, name: str, playset: Playset) -> None:
        self._session = session
        self._upload = bytearray()
        self._partner_asked: tuple[str, float] | None = None
        self._sounds = 0
        self._sound: tuple[int, str, str] | None = None  # its number, and ("word", routine) or ("effect", sound)
        self._sounded: Run | None = None
        is_bundled = not Path(name).is_file() and name.lower() in examples.names("activities")
        self._name, self._playset, self._lesson = name, playset, Lesson()
        self._path = Path(name) if Path(name).is_file() else saved_playset_path(name)
        if is_bundled:
            self._path = path_for_a_copy("activities", name)
        self._activities = all_names("activities")
        self._session.renew_controller(activity=playset)
        self._check_table()
        self._clear_table()

    @property
    def name(self) -> str:
        return self._name

    @property
    def why_nothing_is_offered(self) -> str | None:
        if self._session.controller.layout.draws or not all(self._misfits.values()) or not self._has_paper:
            return self.why_not_start()
        if not self._misfits:
            return "This activity has no routines yet. Teach one, under Activity."
        return f"None of this activity's routines fits this table. {next(iter(self._misfits.values()))}"

    def why_not_start(self) -> str | None:
        return None if self._has_paper else f"{UNTAUGHT_PAPER} Teach them first, under Activity."

    def _check_table(self) -> None:
        setup = self._session.controller.setup
        self._checked = self._session.controller.scene, self._playset
        self._misfits = {routine.name: misfit(routine, setup) for routine in self._playset.routines}
        self._has_paper = not self._playset.pen or replace(setup, activity=self._playset).pen_paper is not None
        self._view = whole_table(setup.scene)

    def _clear_table(self) -> None:
        """Nothing that one person made is shown to the next."""
        session, playset = self._session, self._playset
        scene, bench, self._person = session.controller.scene, session.arm.bench, session.seat.name
        self._toys = Toys(playset, scene, bench.firmware) if isinstance(bench, SimulatedBench) else None
        on_disk = session.chores.disk.submit
        self._sheet = (
            Sheet(playset.paper, scene.facing, on_disk, self._person) if playset.pen and playset.paper else None
        )

    def tick(self, now: Observation, events: list[Event]) -> None:
        session, controller = self._session, self._session.controller
        if controller.activity != self._playset and controller.supervisor.state is not State.GUIDED:
            session.order(Order("configure", activity=self._playset))  # a routine that was only tried is not offered
        elif self._checked != (controller.scene, self._playset):
            self._check_table()
        if session.seat.name != self._person:
            self._clear_table()
        if self._toys:
            if self._toys.scene.objects != controller.scene.objects:
                self._toys.lay_out(controller.scene)
            self._toys.follow(now.t, events)
        if self._sheet and now.arm:
            try:
                self._sheet.follow(now.arm)
            except InputError as error:
                session.tell(str(error))
        self._listen(events)
        if asked := self._partner_asked:
            if now.t > asked[1] + _OVERLAY_CLOSES_S or controller.supervisor.state is not State.RUNNING:
                self._partner_asked = None
            elif not now.pages.covered:
                self._partner_asked = None
                session.order(Order("play", routine=asked[0]))

    def _listen(self, events: list[Event]) -> None:
        """A choice is named at once, and its sound comes with what the arm does."""
        mode, sound = self._session.controller.interface.mode, None
        if not isinstance(mode, Choose):
            return
        if chosen := [event.detail for event in events if event.kind == "selected"]:
            sound = "word", chosen[0]
        elif (run := mode.run) and run is not self._sounded and mode.stage is Stage.ACTING and run.has_effect:
            sound, self._sounded = ("effect", run.routine.sound), run
        if sound:
            self._sounds += 1
            self._sound = self._sounds, *sound

    async def carry_out(self, request: Request) -> None:
        session, lesson = self._session, self._lesson
        match request:
            case asks.PlayRoutine(name=name):
                if session.now.pages.covered and session.controller.supervisor.state is State.RUNNING:
                    self._partner_asked = name, session.now.t  # the overlay closes once this is answered
                else:
                    await session.ask(Order("play", routine=name))
            case asks.TeachStep(do=do, at=at, shape=shape):
                lesson.add_step(do=do, to=self._place(at) if do in ("go", "push") else None, shape=shape)
            case asks.UndoStep():
                lesson.steps = lesson.steps[:-1]
            case asks.TryRoutine():
                on_trial = lesson.with_routine(self._playset, session.controller.setup, name=_ON_TRIAL)
                session.order(Order("pause"))
                session.order(Order("configure", activity=on_trial))
                await session.ask(Order("guide", routine=_ON_TRIAL))
            case asks.SaveRoutine(name=name, picture=picture, sound=sound):
                if not (name := name.strip()):
                    raise InputError("Give the routine a name, which is spoken when it is chosen.")
                setup = session.controller.setup
                await self._save(lesson.with_routine(self._playset, setup, name=name, picture=picture, sound=sound))
                lesson.steps = []
            case asks.RemoveRoutine(name=name):
                await self._save(changed(self._playset, routines=[r for r in self._playset.routines if r.name != name]))
            case asks.TeachCorner(at=at):
                await self._teach_corner(at)
            case asks.NewSheet():
                self._clear_table()
            case asks.AddKeepsake():
                await self._add_keepsake(request)
            case asks.RemoveKeepsakes(routine=routine):
                for kind in get_args(keepsakes.Kind):
                    session.seat.keep(keepsakes.key_for(kind, routine), None)

    def _place(self, at: tuple[float, float] | None) -> Point:
        arm = self._session.now.arm
        if at is None and not (arm and arm.homed):
            raise InputError("The arm must be connected and homed before its position can be taken.")
        x, y = (arm.x, arm.y) if at is None and arm else self._view.to_table(*(at or (0, 0)))
        return round(x, 1), round(y, 1)

    async def _teach_corner(self, at: tuple[float, float] | None) -> None:
        scene, arm, (x, y) = self._session.controller.scene, self._session.now.arm, self._place(at)
        if at and self._session.arm.is_real:
            raise InputError("A click cannot tell the paper's height. Rest the pen on the corner, and take its place.")
        z = arm.z if arm and at is None else scene.levels.floor_z_mm
        if taught := self._lesson.with_corner(self._playset, scene, (x, y, round(z, 2))):
            await self._save(taught)
            self._clear_table()

    async def save_table(self) -> None:
        await self._save(self._playset)

    async def _save(self, playset: Playset) -> None:
        session = self._session
        table: Scene = session.controller.setup.scene.model_copy(update={"table_camera": None, "devices": Devices()})
        playset = playset.model_copy(update={"table": table})
        await session.chores.do(save_playset, playset, self._path)
        self._playset, self._name, self._activities = playset, self._path.stem, all_names("activities")
        session.order(Order("configure", activity=playset))
        by_name = self._path == saved_playset_path(self._name)
        again = "" if session.home_address else f" Next time, give --activity {self._name if by_name else self._path}."
        session.tell(f"Saved as the activity {self._name}.{again}")

    async def _add_keepsake(self, request: asks.AddKeepsake) -> None:
        kind, seat = request.kind, self._session.seat
        if request.size > _MOST_BYTES[kind]:
            raise InputError(
                f"That file is larger than the limit of {_MOST_BYTES[kind] / 1e6:g} MB. Choose a smaller one."
            )
        self._upload = self._upload if request.offset else bytearray()
        if request.offset != len(self._upload):
            raise InputError("Part of that file was lost on its way. Choose it again.")
        self._upload += request.part
        if len(self._upload) >= request.size:
            content, self._upload = bytes(self._upload), bytearray()
            content = await self._session.chores.do(pictures.own_picture, content) if kind == "picture" else content
            seat.keep(keepsakes.key_for(kind, request.routine), content)

    def _own(self) -> dict[str, dict[str, str]]:
        """For each routine, the address of each kind of keepsake that this person has for it."""
        seat, own = self._session.seat, dict[str, dict[str, str]]()
        for routine in self._playset.routines if seat.keepsakes else ():
            keys = {kind: keepsakes.key_for(kind, routine.name) for kind in get_args(keepsakes.Kind)}
            own[routine.name] = {
                kind: f"own/{seat.keepsakes_number}/{key}" for kind, key in keys.items() if key in seat.keepsakes
            }
        return own

    def files(self) -> Mapping[str, File]:
        kept = self._session.seat.keepsakes
        own = File("application/octet-stream", lambda part: kept.get(part.rpartition("/")[2]))
        return {"own": own, **(self._sheet.files() if self._sheet else {})}

    def overlay(self) -> dict[str, Any]:
        toys, paper, t = self._toys, self._playset.paper, self._session.now.t
        play: dict[str, Any] = {"paper": paper and paper.edge, "pen": self._playset.pen, "own": self._own()}
        play |= {"ink": self._sheet.strokes if self._sheet else (), "sound": self._sound}
        if toys:
            play["marks"], play["places"] = toys.marks, toys.places
            play["fallen"] = {index: (round(min(t - fall.t, 2), 2), fall.toward) for index, fall in toys.fallen.items()}
        return {"play": play}

    def panel(self) -> dict[str, Any]:
        sheet = self._sheet
        return {
            "activities": self._activities,
            "name": self._name,
            "routines": [
                {"name": routine.name, "picture": routine.picture, "misfit": self._misfits.get(routine.name)}
                for routine in self._playset.routines
            ],
            "choices": {
                "pictures": get_args(PictureName),
                "sounds": get_args(SoundName),
                "shapes": get_args(ShapeName),
            },
            "steps": [step.model_dump(exclude_none=True) for step in self._lesson.steps],
            "corners": self._lesson.corners,
            "view": views.window(self._view),
            "drawing": sheet and (str(sheet.path) if sheet.strokes else ""),
        }
