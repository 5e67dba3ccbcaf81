"""The columns of the export, and what each means."""

from typing import Literal, NamedTuple


class Variable(NamedTuple):
    kind: Literal["text", "integer", "number", "0 or 1"]
    meaning: str


def _places(name: str, what: str) -> dict[str, Variable]:
    return {f"{name}{axis}_mm": Variable("number", f"{what}: {axis}, {way}") for axis, way in _AXES}


_AXES = ("x", "forward from the arm's base"), ("y", "to the arm's left")

VARIABLES = {
    "simulated": Variable("0 or 1", "1 if the data come from simulated people in a rehearsal"),
    "participant": Variable("text", "Pseudonym"),
    "group": Variable("text", "The protocol's group"),
    "condition": Variable("text", "The protocol's condition"),
    "phase": Variable("text", "practice, measured, or free for use outside a study"),
    "trial": Variable("integer", "The trial's number within its condition and phase"),
    "position": Variable("integer", "The trial's place among all of this participant's, from 1"),
    "attempt": Variable("integer", "1, or more after a redo or an interruption"),
    "counts": Variable("0 or 1", "1 for the attempt at a measured trial that the report and wide.csv use"),
    "redone": Variable("0 or 1", "1 if the operator set this attempt aside"),
    "task": Variable("text", "reach, pick-and-place or free"),
    "outcome": Variable(
        "text", "arrived, timed_out, skipped, abandoned (for a redo), interrupted, or ended (free use)"
    ),
    "success": Variable("0 or 1", "1 if it arrived and 0 if it timed out; otherwise empty"),
    "time_s": Variable("number", "Completion time from the cue, without pauses; the time limit if it timed out"),
    "time_limit_s": Variable("number", "The time limit"),
    "paused_s": Variable("number", "Time for which the participant did not have control"),
    "pauses": Variable("integer", "Times that the participant lost control: a pause, a stop or a covered page"),
    "path_mm": Variable("number", "Length of the tip's path, seen from above"),
    "path_efficiency": Variable(
        "number", "Straight distance (by way of the pick, if any) over path_mm; successes only"
    ),
    "end_error_mm": Variable("number", "From the tip to the target, or its destination, at the end"),
    "least_clearance_mm": Variable("number", "Least gap to a hand or an obstacle; empty if there was none"),
    "safety_stops": Variable("integer", "Force-stops of the moving arm by the safety gate"),
    "latched_stops": Variable("integer", "Emergency stops, alarms and link faults"),
    "drops": Variable("integer", "Objects put down anywhere but the target at its destination"),
    "mode": Variable("text", "steer, step or point, as the trial began"),
    "assistance": Variable("number", "From 0 (none) to 1 (full)"),
    "memory": Variable("text", "How hands are remembered: occupancy, utility, detour or none"),
    "directions": Variable("integer", "Number of arrows"),
    "speed_mm_s": Variable("number", "The participant's speed setting"),
    "dwell_s": Variable("number", "The participant's dwell setting"),
    "settings_changed": Variable("0 or 1", "1 if the operator changed a setting during the trial"),
    "calibration_error": Variable("number", "Gaze error at the latest calibration or validation, in screen diagonals"),
    "real_arm": Variable("0 or 1", "0 if the arm was simulated"),
    **_places("start_", "Start pose"),
    **_places("target_", "Target"),
    **_places("destination_", "Where the target was to be put"),
    "session": Variable("integer", "Which run of the program, from 1"),
    "session_s": Variable("number", "Time since that run began"),
    "since_cue_s": Variable("number", "Time since the trial's cue, pauses included"),
    "timed": Variable("0 or 1", "0 during a pause"),
    "state": Variable("text", "running, stopped, guided, homing or latched"),
    "gaze_u": Variable("number", "Gaze, from 0 at the screen's left to 1 at its right; empty without gaze"),
    "gaze_v": Variable("number", "Gaze, from 0 at the screen's top to 1 at its bottom; empty without gaze"),
    "gaze_age_s": Variable("number", "How old that gaze sample was"),
    "intent": Variable("text", "What the decoder thought likeliest to be looked at"),
    "intent_belief": Variable("number", "Its probability"),
    **_places("", "The tip"),
    "z_mm": Variable("number", "The wrist's height"),
    "holding": Variable("0 or 1", "1 while the tool is on"),
    "hand_in_view": Variable("0 or 1", "1 if the table camera saw a hand; empty without one"),
    "source": Variable("text", "operator (or the study on their behalf) or controller"),
    "kind": Variable("text", "The kind of order, event or note"),
    "text": Variable("text", "Its details. Text that a spreadsheet would take for a formula has ' put before it"),
    "order": Variable("text", "The order of conditions"),
    "consent": Variable("text", "consent, or assent with a guardian's consent"),
}

_TRIAL = "simulated participant group condition phase trial position attempt counts"
COLUMNS = {
    name: columns.split()
    for name, columns in {
        "trials.csv": f"{_TRIAL} redone task outcome success time_s time_limit_s paused_s pauses path_mm "
        "path_efficiency end_error_mm least_clearance_mm safety_stops latched_stops drops mode assistance memory "
        "directions speed_mm_s dwell_s settings_changed calibration_error real_arm start_x_mm start_y_mm target_x_mm "
        "target_y_mm destination_x_mm destination_y_mm session",
        "samples.csv": f"{_TRIAL} since_cue_s timed state gaze_u gaze_v gaze_age_s intent intent_belief x_mm y_mm "
        "z_mm holding hand_in_view",
        "events.csv": "simulated participant session session_s position attempt since_cue_s source kind text",
        "notes.csv": "simulated participant session session_s position kind text",
        "wide.csv": "simulated participant group order consent calibration_error",
    }.items()
}
WIDE_MEASURES = ("time_s", "success", "path_efficiency", "least_clearance_mm", "safety_stops")
