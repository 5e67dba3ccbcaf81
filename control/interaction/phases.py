"""The interface's states, and what each button does in them.

Picking, placing, sleeping and waking each take two looks: one at the button, then one at a tick across the screen.
No single stray or misread look can drop an object.
"""

from enum import StrEnum


class Phase(StrEnum):
    FREE = "arm empty"
    AT_OBJECT = "arm at an object"
    CONFIRM_PICK = "asked to confirm the pick"
    PICKING = "picking up"
    CARRYING = "carrying"
    AT_SPOT = "carrying, at a free spot"
    CONFIRM_PLACE = "asked to confirm the place"
    PLACING = "putting down"
    CONFIRM_SLEEP = "asked to confirm sleep"
    ASLEEP = "asleep"
    CONFIRM_WAKE = "asked to confirm waking"


# In these the person drives, and where the arm is decides which of them holds.
DRIVING = (Phase.FREE, Phase.AT_OBJECT, Phase.CARRYING, Phase.AT_SPOT)
SLEEPING = (Phase.ASLEEP, Phase.CONFIRM_WAKE)

# Phase: {button: (its slot on screen, the phase it leads to)}
BUTTONS: dict[Phase, dict[str, tuple[str, Phase]]] = {
    Phase.FREE: {"sleep": ("top_first", Phase.CONFIRM_SLEEP)},
    Phase.AT_OBJECT: {"sleep": ("top_first", Phase.CONFIRM_SLEEP), "pick": ("top_second", Phase.CONFIRM_PICK)},
    Phase.CONFIRM_PICK: {"confirm": ("bottom_first", Phase.PICKING)},
    Phase.PICKING: {"stop": ("top_first", Phase.FREE)},
    Phase.CARRYING: {"sleep": ("top_first", Phase.CONFIRM_SLEEP)},
    Phase.AT_SPOT: {"sleep": ("top_first", Phase.CONFIRM_SLEEP), "place": ("top_second", Phase.CONFIRM_PLACE)},
    Phase.CONFIRM_PLACE: {"confirm": ("bottom_first", Phase.PLACING)},
    Phase.PLACING: {"stop": ("top_first", Phase.CARRYING)},
    Phase.CONFIRM_SLEEP: {"confirm": ("bottom_second", Phase.ASLEEP)},
    Phase.ASLEEP: {"wake": ("top_first", Phase.CONFIRM_WAKE)},
    Phase.CONFIRM_WAKE: {"confirm": ("bottom_second", Phase.FREE)},
}

# The button that each tick confirms. A tick that is ignored goes away again.
CONFIRMING = {
    Phase.CONFIRM_PICK: "pick",
    Phase.CONFIRM_PLACE: "place",
    Phase.CONFIRM_SLEEP: "sleep",
    Phase.CONFIRM_WAKE: "wake",
}

# Where each phase goes when the arm has finished.
FINISHING = {Phase.PICKING: Phase.CARRYING, Phase.PLACING: Phase.FREE}
