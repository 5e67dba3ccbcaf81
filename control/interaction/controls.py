"""What is on the participant's screen just now: the layout, the mode that it serves, and which controls show."""

from gazearm.control.interaction.buttons import Buttons
from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.layout import CHOOSE, Layout
from gazearm.control.interaction.lost import Expectation
from gazearm.control.interaction.perception import Perception
from gazearm.control.interaction.phases import BUTTONS, DRIVING, Phase
from gazearm.control.interaction.selection import Dwell
from gazearm.control.interaction.ticks import Ticks
from gazearm.control.interaction.turns import Turns
from gazearm.control.messages import Announce, Setup
from gazearm.control.modes.mode import Context, Mode, ModeFactory, Trip
from gazearm.control.modes.table import factory_of
from gazearm.control.play.choose import Choose
from gazearm.control.play.pen import Pen
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.navigator import Navigator
from gazearm.gaze.intent.model import GazeModel, ScreenPoint


class Controls:
    def __init__(
        self,
        setup: Setup,
        objects: Objects,
        hand_costs: HandCosts,
        announce: Announce,
        mode_factory: ModeFactory | None,
        perception: Perception,
    ) -> None:
        self._setup, self._objects, self._hand_costs = setup, objects, hand_costs
        self._announce, self._mode_factory = announce, mode_factory
        self.perception = perception
        self.phase = self._idle_phase
        self._ticks = Ticks(setup.settings)
        self._lay_out(setup.gaze_model)

    @property
    def gaze_model(self) -> GazeModel:
        """The calibration's, with what has been learnt since."""
        return self.perception.model

    @property
    def belief(self) -> dict[str, float]:
        """The probability of each thing on screen being the one looked at."""
        return self.perception.decoder.belief

    @property
    def cue(self) -> ScreenPoint | None:
        """Where a picture is calling the gaze. Nothing else is on the screen meanwhile."""
        return self.perception.cue.place if self.perception.cue else None

    @property
    def arrows(self) -> dict[str, ScreenPoint]:
        """Those on screen now."""
        if self._turns is None:
            return self.layout.arrows
        return {name: self.layout.arrows[name] for name in self._turns.arrows} if self.phase in DRIVING else {}

    @property
    def buttons(self) -> dict[str, str]:
        """Those on screen now, each with its slot."""
        return self._buttons.shown

    @property
    def offer(self) -> dict[str, str]:
        """The name of the picture at each of the layout's spots that has one now."""
        return self.mode.offer if isinstance(self.mode, Choose) else {}

    @property
    def dwell(self) -> Dwell:
        return self._buttons.dwell

    def weights(self) -> dict[str, float]:
        """What the decoder should expect. Arrows stay even when they do nothing, so as not to be taken for a button."""
        arrows = dict.fromkeys(self.arrows, 1.0 if self.phase in DRIVING else 0.15)
        return arrows | dict.fromkeys(self.offer, 1.0) | self._buttons.weights

    def expected(self) -> Expectation:
        places, sense = self.layout.arrows | self.layout.slots, self.mode.arrow_sense()
        controls = {places[name]: weight * sense.get(name, 1.0) for name, weight in self.weights().items()}
        return Expectation(controls, [self.mode.view.look_at(*place) for place in self._objects.places])

    @property
    def _idle_phase(self) -> Phase:
        return Phase.FREE if self._objects.held is None else Phase.CARRYING

    def _lay_out(self, model: GazeModel) -> None:
        scene, settings, activity = self._setup.scene, self._setup.settings, self._setup.activity
        self.layout = layout = Layout(scene, settings, self._setup.aspect, self._uses_height(model), activity)
        self.perception.use(model, layout, settings.adapt)
        self.navigator = Navigator(scene, self.perception.confusion(), self._hand_costs)
        paper = self._setup.pen_paper
        self.pen = Pen(paper, scene.levels.carry_z_mm, settings) if paper and layout.draws else None
        if self.pen:  # a line goes where it is steered
            settings = settings.model_copy(update={"assistance": 0.0})
        context = Context(layout, settings, self.navigator, self.perception, self._announce)
        if layout.mode == CHOOSE:
            self.mode: Mode = Choose(context, self._setup, self._objects)
        else:
            self.mode = (self._mode_factory or factory_of(layout.mode))(context)
        self._buttons = Buttons(layout.slots, settings, model.reaction_s)
        self._turns = Turns(model.reaction_s, settings.dwell_s) if layout.sideways and layout.arrows else None

    def _uses_height(self, model: GazeModel) -> bool:
        """Pointing zooms in until coarse gaze will do, so its buttons move to the sides only with next to no height."""
        return model.vertical or (self._setup.settings.mode == "point" and model.moves_up_and_down)

    def _show(self) -> None:
        shown = {name: slot for name, (slot, _) in BUTTONS[self.phase].items()}
        if self.pen and self.phase is Phase.FREE:
            shown["pen"] = "top_second"
        if not self.layout.has_buttons or (self._turns and self.arrows):
            shown = {}
        elif self.mode.trip is Trip.UNDER_WAY:
            shown = {"stop": "top_first"}
        elif self.mode.asking:
            shown = {"confirm": self.mode.trip.value}
        if self._ticks.slot and "confirm" in shown:
            shown["confirm"] = self._ticks.slot
        self._buttons.shown = shown
