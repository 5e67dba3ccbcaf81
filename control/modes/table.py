"""Every mode, by the name that the settings give it. A new mode is one file and one row here."""

from gazearm.control.modes.mode import ModeFactory
from gazearm.control.modes.play import Play
from gazearm.control.modes.point import PointAndGo
from gazearm.control.modes.steer import Steer
from gazearm.control.modes.step import Step

MODES: dict[str, ModeFactory] = {"steer": Steer, "step": Step, "point": PointAndGo, "play": Play}
