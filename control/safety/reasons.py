"""Every reason that the safety rules give, with its wording. Code compares members, and never looks inside one."""

from enum import StrEnum

PRESS_START = "Press Start when everyone is ready."


class Reason(StrEnum):
    # Stopped.
    READY = PRESS_START
    CLEARED = f"Cleared. {PRESS_START}"
    HOMED = f"Homed. {PRESS_START}"
    IN_POSITION = f"In position. {PRESS_START}"
    CONTROLS_CHANGED = f"The controls have changed. {PRESS_START}"
    PAUSED = "Paused. Press Start to go on."
    PAGE_GONE = "The participant's page was closed or hidden. Show it, then press Start."
    PAGE_FROZE = "The participant's page stopped responding. Check it, then press Start."
    UNATTENDED = "The move was called off, because no gazearm page had the keyboard."
    HOMING = "Homing. Keep everyone clear: the arm sweeps round on its own."
    HOMING_FAILED = "Homing failed."
    HOMING_INTERRUPTED = "Homing was interrupted. Click on a gazearm page, so that the stop key can reach it."

    # Latched.
    EMERGENCY_STOP = "Emergency stop."
    LINK_LOST = "The link to the arm was lost. Check its cable and power, then press Clear."
    POSITION_LOST = "The arm has lost its position. Clear, then home it."
    BUMPED = "The camera sees the tip away from where the arm believes it is. Clear, then home the arm."

    # An order was refused.
    NOT_CONNECTED = "The arm is not connected."
    NOT_HOMED = "The arm has not been homed. Check that everyone is clear, then press Home."
    NOT_TAUGHT = "The table's height has not been taught. Run 'gazearm setup'."
    NO_PAGE = "Open the participant's page and keep it visible."
    HAND_IN_VIEW = "The table camera sees a hand. Homing needs everyone clear."
    HOME_IN_ZONE = "A keep-out zone covers the place where the arm stands after homing. Move the zone."
    UNKNOWN_LOAD = "The tool is still on from before. Take hold of any load, then press Let go."
    START_FIRST = "Press Start first, then retry the pick."
    PICTURES_FIRST = "A partner can play a routine only while the pictures are on offer. Press Start first."
    PAUSE_FIRST = "Press Pause and take hold of the load first, then press Let go."
    PUT_DOWN_FIRST = "Put down what the arm holds before taking it out of the scene."

    # Armed, but waiting.
    PAGE_COVERED = "Waiting while the participant's screen is covered. Close the controls (O) to go on."
    PAGE_LAGS = "The participant's page has stopped responding."
    NO_KEYBOARD = "Click on a gazearm page and close any open list, so that the stop key can reach it."
    NO_GAZE = "No gaze: the eyes are closed, the face is out of view or the camera has stopped."
    LOOKING_AWAY = "The participant is looking away from the controls."
    ACTION_TOO_LONG = "The arm gave up: an action may last 10 seconds at most."
    NO_PICTURES = "The table camera is not sending pictures. Check its cable."
    HAND_NOWHERE = "The table camera reported a hand at no definite place."
    HAND_NEAR = "Waiting: a hand is too close to the arm."
    HAND_IN_THE_WAY = "Waiting: a hand is in the way."
    THING_ON_PATH = "Something was put in the arm's way."
    IN_ZONE = "The arm is inside a keep-out zone. Check that everyone is clear, then press Home."
    NO_WAY = "There is no way there: an obstacle or a keep-out zone is in the way."
    NO_ROOM = "There is no free place on the table. Take something away."

    # A move or a switch of the tool was refused.
    NOT_FINITE = "The move was not a finite number."
    TOO_SLOW = "The move was too slow to make."
    TOO_LOW_TO_TRAVEL = "The arm must rise to its carrying height before it travels."
    BELOW_FLOOR = "That would take the tool below the table's height."
    OUT_OF_REACH = "The arm cannot reach there at this height. Check the scene's heights and bounds."
    AT_EDGE = "The arm is at the edge of its workspace."
    AT_EDGE_OF_VIEW = "The table camera sees too little around that place. Raise it, or aim it again."
    OBSTACLE = "An obstacle is in the way."
    ZONE = "A keep-out zone is in the way."
    STILL_MOVING = "The tool switches only while the arm is at rest."
    STILL_HELD = "The arm was stopped before it let go, so it still holds its load."


class ViewProblem(StrEnum):
    """Why the table camera's view cannot be trusted."""

    LEARNING = "The table camera is learning the table."
    NOT_HOMED = "The table camera cannot tell the arm from a hand until the arm is connected and homed."
    COVERED = "The table camera is covered, or the room is too dark. Uncover it, or add light."
    FROZEN = "The table camera is frozen: it keeps sending the same picture. Plug it in again."
    KNOCKED = "The table camera has been knocked, or its view is blocked. Put it back, or run 'gazearm setup' again."
    UNRECOGNISED = "The table does not look as it did when the camera was set up. Run 'gazearm setup' again."
    RESIZED = "The table camera's picture has changed size. Plug it in again, or run 'gazearm setup' again."
    UNSURE = "The table camera cannot tell whether a hand is on the table. Check, then confirm that the table is clear."
    CHANGED = "Most of the table looks different. If only the light has changed, confirm that the table is clear."


class StopCause(StrEnum):
    """Why the gate force-stopped a moving arm."""

    HAND = "hand"
    THING = "thing"
    TABLE_VIEW = "table_view"
    GAZE = "gaze"
    ACTION_TIME = "action_time"
    PAGE = "page"
    KEYBOARD = "keyboard"

    @property
    def is_hazard(self) -> bool:
        """Whether something was seen near the arm, as against a lapse of the equipment or of the operator's page."""
        return self in (StopCause.HAND, StopCause.THING)
