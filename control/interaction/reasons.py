"""Why the participant's side is not asking for any motion, in the words that the operator reads."""

from enum import StrEnum


class Waiting(StrEnum):
    FOR_ARROW = "Waiting for a look at an arrow."
    FOR_PLACE = "Waiting for a look at an object or a place."
    FOR_SCREEN = "Waiting for a look at the screen."
    FOR_TICK = "Waiting for a look at the tick."
    FOR_TURN = "Waiting for a look to the left or right. Up and down cannot be told apart, so the controls take turns."
    FOR_CUE = (
        "The gaze has stopped making sense, perhaps after a shift in the seat. The arm waits while a picture calls it."
    )
    HOLD_OVER = "That look has driven for 6 seconds. A look away will let it start again."
    HOLD_RAN_OUT = "That look ran out while the arm had to wait. A look away will let it start again."
    ASLEEP = "The participant has put the controls to sleep."
    AT_STOP = "The participant is looking at the stop button."
    NO_WAY = "There is no way on: the edge of the workspace, an obstacle or a keep-out zone is there."
    PICKING = "The arm is picking up."
    PLACING = "The arm is putting down."


class GaveUp(StrEnum):
    """Why a pick or a place was left undone."""

    SPOT_TAKEN = "another object is now on that spot"
    CROWDED = "something is too close to that spot"
    NOWHERE_TO_OPEN = "there is no free spot nearby at which to open the gripper, so pause and press Let go"
