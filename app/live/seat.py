"""The person in the seat: their settings, their own picture, and keeping their profile up to date."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.messages import Order
from gazearm.control.safety.states import State
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.gaze.intent.model import GazeModel, as_points
from gazearm.gaze.profile import Profile
from gazearm.live.calibration.calibrator import Outcome
from gazearm.live.chores import finished, next_tick
from gazearm.live.keepsakes import OWN_PICTURE
from gazearm.live.profile_file import ProfileFile, stored_accuracy, stored_gaze_model

if TYPE_CHECKING:
    from gazearm.live.loop import Session

GENTLE_START: Mapping[str, Any] = {"directions": 4, "speed_mm_s": 40}

_NOBODY = Profile("unnamed", settings=dict(GENTLE_START))
_LABELS = {"mode": "Controls", "directions": "Controls", "speed_mm_s": "Speed", "adapt": "Learn during use"}


class Seat:
    """The settings in force are the person's own, then those for this visit only, then what an activity fixes."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._file: ProfileFile | None = None
        self._saves: list[Future[None]] = []
        self._own = self.settings = session.controller.settings
        self._for_this_visit: dict[str, Any] = {}
        self._fixed: dict[str, Any] = {}
        self._chosen: set[str] = set()  # the settings that the operator has changed in this turn
        self._calibrated_for = _NOBODY  # its camera and window
        self._saved_model = session.controller.setup.gaze_model
        self._window: tuple[int, int] | None = None
        self.keepsakes: Mapping[str, bytes] = {}  # replaced, never changed, so that a snapshot may hold it
        self.keepsakes_number = 0  # differs whenever they do

    @property
    def name(self) -> str | None:
        return self._file.as_opened.name if self._file else None

    @property
    def picture(self) -> bytes | None:
        """The PNG that they look at in place of the smiling face."""
        return self.keepsakes.get(OWN_PICTURE)

    @property
    def picture_number(self) -> int:
        """Differs for each picture, and is 0 for none."""
        return self.keepsakes_number if self.picture else 0

    @property
    def aspect(self) -> float:
        return min(max(self._window[0] / self._window[1], 0.4), 4.0) if self._window else 16 / 9

    @property
    def warnings(self) -> list[str]:
        """What has changed since the webcam was calibrated."""
        return self._calibrated_for.changes(self._session.gaze.name, self._window)

    def begin(self, name: str | None, for_this_visit: dict[str, Any]) -> None:
        """Seat the first person, before the loop starts."""
        self._take(ProfileFile(name, whole_settings(GENTLE_START)) if name else None, for_this_visit)

    async def change_to(self, name: str | None, settings_if_new: Mapping[str, Any] | None = None) -> None:
        """Load a profile, or start one. Settings that were chosen with no profile become a new one's."""
        session, was_nobody = self._session, self._file is None
        if (name or "").casefold() == (self.name or "").casefold():
            return
        session.order(Order("pause"))
        await next_tick()
        chosen = self.settings.model_dump(include=self._chosen | set(self._for_this_visit)) if was_nobody else {}
        fresh = whole_settings({**(GENTLE_START if settings_if_new is None else settings_if_new), **chosen})
        file = await finished(session.chores.disk.submit(ProfileFile, name, fresh)) if name else None
        lost_calibration = was_nobody and self._calibrated_for is not _NOBODY
        self._take(file, {})
        if file and (chosen or lost_calibration or settings_if_new is None):
            new = f"is a new profile, and {'keeps the settings just chosen' if chosen else 'starts gently'}"
            lost = " The calibration that was made with no profile is not kept, since it may be someone else's."
            said = new if file.is_new else "is loaded, with their own settings"
            session.tell(f"{self.name} {said}.{lost if lost_calibration else ''}")

    def choose(self, changes: Mapping[str, Any]) -> None:
        """The operator's choice, which is kept in the profile."""
        wanted = validated(Settings, self.settings.model_dump() | dict(changes), "Settings")
        if barred := [key for key, value in self._fixed.items() if getattr(wanted, key) != value]:
            label = _LABELS.get(barred[0], barred[0].capitalize())
            raise InputError(f"This condition of the study fixes {label}, so it stays as it is shown.")
        chosen = {key: value for key, value in wanted if key in changes and key not in self._fixed}
        if wanted.eye != self.settings.eye and self._session.calibrator.follows_a_face:
            self._session.tell("Calibrate again for the change of eye to take effect.")
        if wanted.area != self.settings.area and self._session.calibrator.follows_a_face:
            self._session.tell("Calibrate again, because the targets have moved on the screen.")
        self._own, self._chosen = self._own.model_copy(update=chosen), self._chosen | set(chosen)
        self._for_this_visit = {key: value for key, value in self._for_this_visit.items() if key not in chosen}
        self._apply()
        self._save(ProfileFile.save_settings, chosen)

    def fix(self, settings: Mapping[str, Any]) -> None:
        """Hold these, in place of any held before, until the person leaves. The profile is not changed."""
        self._fixed = dict(settings)
        self._apply()

    def keep(self, key: str, content: bytes | None) -> None:
        """Add one of their own pictures or words, or with None remove it. Without a profile it lasts for this turn."""
        others = {name: kept for name, kept in self.keepsakes.items() if name != key}
        self._hold(others if content is None else others | {key: content})
        self._save(ProfileFile.save_keepsake, key, content)

    def save_beside(self, save: Callable[..., None], **fields: object) -> None:
        """Call `save(name, **fields)` on the disk's thread, if they have a profile, and report any failure."""
        if self.name:
            self._saves.append(self._session.chores.disk.submit(save, self.name, **fields))

    def calibrated(self, outcome: Outcome) -> None:
        session = self._session
        session.tell("" if outcome.passed else outcome.summary)
        if not outcome.passed:
            return
        fields = session.calibrator.adopt(outcome)
        model = outcome.model or _centred(session.controller.setup.gaze_model)
        if outcome.model:
            with_face = {"camera": session.gaze.name, "window": self._window} if fields else {}
            self._calibrated_for, fields = Profile("unnamed", **with_face), fields | with_face
            fields["accuracy"] = outcome.accuracy
        self._saved_model = model
        session.order(Order("configure", gaze_model=model))
        self._save(ProfileFile.save_calibration, fields | {"decoder": asdict(model)})

    def attend(self) -> None:
        """Before each tick: follow the window's size, and report a save that failed."""
        session = self._session
        if (heard := session.presence.heard) and (window := (heard.beat.width, heard.beat.height)) != self._window:
            self._window = window
            session.order(Order("configure", aspect=self.aspect))
            if self.warnings and session.controller.supervisor.state is State.RUNNING:
                session.order(Order("pause", "Paused, because the window changed size. Press Start to go on."))
        while self._saves and self._saves[0].done():
            try:
                self._saves.pop(0).result()
            except InputError as error:
                session.tell(str(error))

    def close(self) -> None:
        """Once the loop has ended. Raises if anything could not be saved."""
        self._save_learnt()
        while self._saves:
            self._saves.pop(0).result()

    def _take(self, file: ProfileFile | None, for_this_visit: dict[str, Any]) -> None:
        """Nothing of the last person is kept. A damaged profile is refused with nothing changed."""
        session, calibrator = self._session, self._session.calibrator
        profile = file.as_opened if file else _NOBODY
        own = validated(Settings, profile.settings, f"Settings of {profile.name}")
        settings = validated(Settings, own.model_dump() | for_this_visit, "Settings")
        model = stored_gaze_model(profile, calibrator.follows_a_face)
        self._save_learnt()
        self._file, self._own, self._for_this_visit, self._fixed = file, own, for_this_visit, {}
        self.settings, self._saved_model, self._chosen = settings, model, set()
        self._hold(file.keepsakes_as_opened if file else {})
        self._calibrated_for = profile if calibrator.follows_a_face and profile.calibration else _NOBODY
        session.calibrating.forget(stored_accuracy(profile, calibrator.follows_a_face))
        calibrator.seat(profile, settings)
        session.renew_controller(settings=settings, gaze_model=model)

    def _hold(self, keepsakes: Mapping[str, bytes]) -> None:
        self.keepsakes, self.keepsakes_number = keepsakes, self.keepsakes_number + 1

    def _apply(self) -> None:
        settings = validated(Settings, self._own.model_dump() | self._for_this_visit | self._fixed, "Settings")
        if settings != self.settings:
            self.settings = settings
            self._session.calibrator.follow(settings)
            self._session.order(Order("configure", settings=settings))

    def _save_learnt(self) -> None:
        session = self._session
        if (model := session.controller.setup.gaze_model) != self._saved_model and session.calibrator.ready:
            self._saved_model = model
            self._save(ProfileFile.save_learnt, model, session.calibrator.follows_a_face)

    def _save(self, save: Callable[..., None], *arguments: object) -> None:
        if self._file:
            self._saves.append(self._session.chores.disk.submit(save, self._file, *arguments))


def _centred(model: GazeModel) -> GazeModel:
    """A re-centre has put the middle right, so whatever drift was learnt there must not be corrected again."""
    if not model.anchors:
        return model
    return replace(model, biases=as_points(model.biases - (model.expected([CENTRE]) - CENTRE)))


def whole_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return Settings(**settings).model_dump()
