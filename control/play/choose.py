"""Choosing by picture: a look or a press earns one action of a routine, and then the screen invites the next."""

from enum import Enum, auto

from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import LONGEST_ACTION_S, SetTool, Setup
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.play.legs import misfit
from gazearm.control.play.looks import Looks
from gazearm.control.play.playset import FINISHED, MORE
from gazearm.control.play.run import Run
from gazearm.control.routing.motion import Wish
from gazearm.control.safety.reasons import Reason
from gazearm.errors import InputError

_BREAKS_AFTER_S = LONGEST_ACTION_S - 0.8  # so that the arm comes to rest by itself, and is not force-stopped


class Stage(Enum):
    """Each value is why the arm is at rest, or what it is doing."""

    CHOOSING = Waiting.FOR_PICTURE
    ACTING = Waiting.PLAYING
    BREAK = Waiting.FOR_MORE
    ASKING = Waiting.MORE_OR_FINISHED
    PARTNER = Waiting.FOR_PARTNER
    FINISHED = Waiting.FINISHED


class Player(Enum):
    PARTICIPANT = auto()
    PARTNER = auto()


_AFTERWARDS = {"again": Stage.CHOOSING, "ask": Stage.ASKING, "partner": Stage.PARTNER}


class Choose(Mode):
    idle_reason = Waiting.FOR_PICTURE

    def __init__(self, context: Context, setup: Setup, objects: Objects) -> None:
        super().__init__(context)
        routines = setup.activity.routines if setup.activity else ()
        self._setup, self._objects, self._routines = setup, objects, [r for r in routines if not misfit(r, setup)]
        self.looks = Looks(context, self.dwell.progress)
        self.stage = Stage.CHOOSING
        self.run: Run | None = None  # the one that is under way or was played last
        self.turn = 0
        self._player = Player.PARTICIPANT

    def take_over(self, before: Mode) -> None:
        if not isinstance(before, Choose):
            return
        before.cancel()
        self.looks.stare, self.turn = before.looks.stare, before.turn
        if before.run and before.run.routine in self._routines:
            self.run, self.stage = before.run, before.stage

    @property
    def offer(self) -> dict[str, str]:
        """The name of the choice at each spot. Those that do not fit on the screen take their turn."""
        spots, routines, settings = list(self.context.layout.spots), self._routines, self.context.settings
        if self.stage is Stage.CHOOSING and self._objects.held is None:
            count = 1 if settings.mode == "play" else min(settings.pictures, len(spots))
            first = self.turn * count % len(routines) if len(routines) > count else 0
            names = [routine.name for routine in routines[first:] + routines[:first]][:count]
        elif self.stage in (Stage.BREAK, Stage.ASKING):
            names = [MORE, FINISHED] if self._objects.held is None and settings.mode != "play" else [MORE]
        else:
            names = []
        return dict(zip(spots, names, strict=False))

    def picture(self, name: str) -> str:
        if name == MORE and self.run:
            return self.run.next_picture
        return next((routine.picture for routine in self._routines if routine.name == name), name)

    def cancel(self) -> None:
        """What a stop cuts short never goes on by itself. With a load, a new look may carry it on."""
        super().cancel()
        if self.stage is Stage.ACTING:
            self._rest(Stage.CHOOSING if self._objects.held is None else Stage.BREAK)

    def welcome_back(self) -> None:
        """The operator has pressed Start."""
        if self.stage is Stage.FINISHED:
            self.stage = Stage.CHOOSING

    def play_for_partner(self, name: str, t: float) -> None:
        if self.stage is Stage.ACTING:
            self.context.announce("refused", Waiting.PLAYING)
        else:
            self._begin(name, t, Player.PARTNER)

    def act(self, now: Moment) -> Wish | SetTool | None:
        assert self.run and self.action_began_t is not None
        self.looks.stare.follow(now)
        run, context = self.run, self.context
        if now.barred or run.is_stuck:
            cause = Reason.HAND_IN_THE_WAY if context.navigator.hands_matter else Reason.NO_WAY
            if not now.barred:
                self._refuse(run.stopped_by(cause))
            self.cancel()
            return None
        if run.waits or now.t > self.action_began_t + _BREAKS_AFTER_S:
            run.leave(now)
            if not now.arm.moving:
                self._finish() if run.only_withdraws else self._rest(Stage.BREAK)
            return None
        wanted = run.step(now, context.navigator, self._objects, context.settings.speed_mm_s)
        if run.leg is None:
            self._finish()
        return wanted

    def step(self, now: Moment) -> Wish | None:
        if self.stage is Stage.BREAK and self.run and self.run.carries and self._objects.held is None:
            self.stage = Stage.CHOOSING  # the operator has taken the load
        offer = self.offer
        if spot := self.looks.chosen(now, list(offer), self.turn):
            self._take(offer[spot], now)
        self.reason = self._reason()
        return None

    def _reason(self) -> Waiting:
        if self.stage is Stage.CHOOSING and not self.offer:
            return Waiting.NO_ROUTINE if self._objects.held is None else Waiting.LOAD_IN_THE_WAY
        return Waiting.LOOK_SPENT if self.offer and self.looks.stare.is_spent else self.stage.value

    def _take(self, name: str, now: Moment) -> None:
        if name == FINISHED:
            self.stage = Stage.FINISHED
            self.context.announce("selected", name)
        elif self.stage is Stage.BREAK and self.run:
            self.run.go_on(now)
            self._set_off(MORE, now.t)
        else:
            self._begin(self.run.routine.name if name == MORE and self.run else name, now.t, Player.PARTICIPANT)

    def _begin(self, name: str, t: float, player: Player) -> None:
        try:
            self.run = Run(name, self._setup, self._objects, self.turn)
        except InputError as error:
            self._refuse(str(error))
        else:
            self.turn, self._player = self.turn + 1, player
            self._set_off(name, t)

    def _set_off(self, name: str, t: float) -> None:
        self.stage, self.action_began_t, self.trouble = Stage.ACTING, t, ""
        self.reason = Waiting.PLAYING
        self.context.announce("selected", name)

    def _refuse(self, trouble: str) -> None:
        self.trouble = trouble
        self.context.announce("refused", trouble)

    def _finish(self) -> None:
        by_partner = self._player is Player.PARTNER
        self._rest(Stage.CHOOSING if by_partner else _AFTERWARDS[self.context.settings.afterwards])
        self.context.announce("arrived", self.run.routine.name if self.run else "")

    def _rest(self, stage: Stage) -> None:
        self.stage, self.action_began_t = stage, None
        self.context.perception.interrupt()
        self.context.perception.engagement.acted()
