"""The next thing for the operator to do."""

from typing import NamedTuple

from gazearm.activities.visit.visit import Visit
from gazearm.control.safety.states import State
from gazearm.live.console import needs_calibration
from gazearm.live.loop import Session


class Next(NamedTuple):
    text: str
    key: str = ""  # of the console's button that does it


def next_thing(session: Session, visit: Visit, why_nothing_is_offered: str | None) -> Next:
    state, arm = session.controller.supervisor.state, session.now.arm
    if state is State.LATCHED:
        return Next("Check that all is well, then clear the stop.", "r")
    if state in (State.HOMING, State.GUIDED):
        return Next("Keep everyone clear until the arm is still.")
    if session.calibrating.under_way:
        return Next("Draw their attention to the picture as it moves.")
    if arm and arm.holding and not session.controller.supervisor.load_is_known:
        return Next("The arm still holds something. Take hold of it, then press Let go.")
    if why_nothing_is_offered and arm and arm.homed:
        return Next(why_nothing_is_offered)
    if state is State.RUNNING and visit.time_is_up:
        return Next("The time is up.", "p")
    if state is State.RUNNING:
        return Next("Press O to give them the screen." if session.now.pages.covered else "Pause if they tire.")
    if visit.time_is_up:
        return Next("The time is up. Add your rating and a note.")
    if arm and not arm.homed:
        return Next("Home the arm, with everyone clear of it.", "h")
    if not session.now.pages.participant_visible:
        return Next("Open the participant's page, on the screen that they look at.")
    if needs_calibration(session):
        return Next("Fill their screen with F and calibrate, or choose Play under Controls.", "c")
    if session.seat.warnings:
        return Next("Put the window and camera back as they were, or calibrate again.", "c")
    return Next("Start when they are ready.", "s")
