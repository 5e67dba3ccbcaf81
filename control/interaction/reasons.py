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
    FOR_LOOK_AWAY_CUE = "That look has driven for 6 seconds. Following the picture will let it start again."
    HOLD_OVER = "That look has driven for 6 seconds. A look away will let it start again."
    HOLD_RAN_OUT = "That look ran out while the arm had to wait. A look away will let it start again."
    ASLEEP = "The participant has put the controls to sleep."
    AT_STOP = "The participant is looking at the stop button."
    NO_WAY = "There is no way on: the edge of the workspace, an obstacle or a keep-out zone is there."
    PICKING = "The arm is picking up."
    PLACING = "The arm is putting down."
    PEN = "The pen is going down or up."
    PAPER_EDGE = "The pen is at the edge of the paper."
    FOR_SWITCH = "Waiting for a press of the switch."
    FOR_PICTURE = "Waiting for a look at a picture, or a press of the switch."
    LOOK_SPENT = "That look has had its turn. A look away will let the next one count."
    PLAYING = "The arm is playing a routine."
    FOR_MORE = "The routine is not over. Another look or press carries it on."
    MORE_OR_FINISHED = "Waiting for a choice between more and finished."
    FOR_PARTNER = "It is the partner's turn. Press Play beside a routine."
    FINISHED = "The participant has chosen finished. Press Pause and then Start to offer the pictures again."
    NO_ROUTINE = "There is no routine that fits this table. Teach one on the operator's page."
    LOAD_IN_THE_WAY = "The arm still holds something. Press Pause, take hold of it, then press Let go."


class GaveUp(StrEnum):
    """Why a pick or a place was left undone."""

    SPOT_TAKEN = "another object is now on that spot"
    OBJECT_MOVED = "the table camera sees the object somewhere else"
    CROWDED = "something is too close to that spot"
    NOWHERE_TO_OPEN = "there is no free spot nearby at which to open the gripper, so pause and press Let go"
