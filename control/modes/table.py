"""Every mode, by the name that the settings give it. A new mode is one file and one row here.

The command line's help reads this table, so a mode's file is imported only when the mode is used.
"""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gazearm.control.modes.mode import ModeFactory


class Row(NamedTuple):
    where: str  # under gazearm.control.modes
    offered: dict[int, str]  # on the console, by the number of directions


def _with_arrows(label: str) -> dict[int, str]:
    return {count: f"{label} with {count} arrows" for count in (4, 8)}


MODES = {
    "play": Row("play:Play", {8: "Play: look to make it dance"}),
    "steer": Row("steer:Steer", {2: "Two pictures"} | _with_arrows("Steer")),
    "step": Row("step:Step", _with_arrows("Step")),
    "joystick": Row("joystick:Joystick", _with_arrows("Joystick")),
    "point": Row("point:PointAndGo", {8: "Point and confirm"}),
}
USAGE = f"{', '.join(MODES)} or FILE.py:Class"


def factory_of(name: str) -> "ModeFactory":
    """A name alone never runs a researcher's file: `own.load_mode` must have been given it."""
    if name in MODES:
        factory: ModeFactory = pkgutil.resolve_name(f"gazearm.control.modes.{MODES[name].where}")
        return factory
    from gazearm.control.modes.own import own_factory

    return own_factory(name)


def offered(in_use: str) -> list[tuple[tuple[str, int], str]]:
    """The console's list of controls: each (mode, directions), with its label."""
    rows = {name: row.offered for name, row in MODES.items()}
    rows.setdefault(in_use, _with_arrows(in_use))
    return [((name, count), label) for name, labels in rows.items() for count, label in labels.items()]
