"""The columns of the export, and what each means."""

from typing import Literal, NamedTuple

from gazearm.control.safety.reasons import StopCause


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
    "trial": Variable("integer", "The trial's number within its visit, condition and phase"),
    "position": Variable("integer", "The trial's place among all of this participant's, from 1"),
    "attempt": Variable("integer", "1, or more after a redo or an interruption"),
    "counts": Variable("0 or 1", "1 for the attempt at a measured trial that the report and wide.csv use"),
    "redone": Variable("0 or 1", "1 if the operator set this attempt aside"),
    "task": Variable("text", "reach, pick-and-place, two-pictures, pointing, activity or free"),
    "outcome": Variable(
        "text",
        "arrived, timed_out, missed, skipped, abandoned (for a redo), interrupted, or ended (free use)",
    ),
    "success": Variable("0 or 1", "1 if it arrived and 0 if it timed out or missed; otherwise empty"),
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
    "safety_stops": Variable(
        "integer", "Force-stops for a hand or a thing near the arm; for any cause in a log that has no causes"
    ),
    "latched_stops": Variable("integer", "Emergency stops, alarms and link faults"),
    "drops": Variable("integer", "Objects put down anywhere but the target at its destination"),
    "mode": Variable(
        "text", "The mode as the trial began. In free use, this and the other settings are those used for longest"
    ),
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
    "visit": Variable("integer", "The visit, from 1"),
    "distance_mm": Variable("number", "Planned straight distance to the target, and on to its destination"),
    "width_mm": Variable("number", "A pointing target's width"),
    "routine": Variable("text", "The picture that was to be chosen, in an activity"),
    "controls": Variable("text", "In free use, each rung with which they had control, in order"),
    "activity": Variable("text", "In free use, the activity that was played"),
    "date": Variable("text", "The cue's date, where the session ran"),
    "first_move_s": Variable("number", "From the cue until the tip first moved, without pauses"),
    "movement_s": Variable("number", "From the tip's first move to its last, without pauses"),
    "wrong_selections": Variable(
        "integer",
        "Arrows chosen that led 90 degrees or more away from the ring, and places, picks and drops away from it",
    ),
    "reversals": Variable("integer", "Times that the tip turned back, by over 2 mm, along the line to the ring"),
    "cues": Variable("integer", "Times that a picture called the gaze, as after a shift in the seat"),
    **_places("end_", "The tip at the end"),
    "amplitude_mm": Variable("number", "How far the tip went along the line from its start to the target"),
    "end_along_mm": Variable("number", "The end point past the target's centre (+) or short of it (-)"),
    "end_across_mm": Variable("number", "The end point to the left (+) or right (-) of that line, seen from above"),
    **{
        f"stops_{cause}": Variable("integer", f"Force-stops with the cause '{cause}'; empty if the log has no causes")
        for cause in StopCause
    },
    "cause": Variable("text", "Of a safety_stop"),
    "utc": Variable("text", "The time in UTC, by the calendar at the session's start and the monotonic clock since"),
    "monotonic_s": Variable("number", "The time on the session's monotonic clock, which markers share"),
    "cue_utc": Variable("text", "The cue's time in UTC"),
    "cue_monotonic_s": Variable("number", "The cue's time on the session's monotonic clock"),
    "item": Variable("text", "What is there"),
    **_places("item_", "Its centre on the table"),
    "radius_mm": Variable("number", "Its radius, or half its width"),
    "u": Variable("number", "Its centre, from 0 at the screen's left to 1 at its right"),
    "v": Variable("number", "Its centre, from 0 at the screen's top to 1 at its bottom"),
    "aspect": Variable("number", "The participant's window's width over its height"),
    "window_width_px": Variable("integer", "That window's width in CSS pixels, if it was logged"),
    "window_height_px": Variable("integer", "That window's height in CSS pixels, if it was logged"),
    "end_points": Variable("integer", "Pointing trials that ended in a hit or a miss"),
    "misses": Variable("integer", "How many of those missed"),
    "effective_width_mm": Variable("number", "4.133 times the SD of end_along_mm"),
    "difficulty_bits": Variable("number", "log2(mean amplitude_mm / effective_width_mm + 1)"),
    "throughput_bits_s": Variable("number", "difficulty_bits over the mean movement_s"),
}

_TRIAL = "simulated participant group condition phase trial position attempt counts"
COLUMNS = {
    name: columns.split()
    for name, columns in {
        "trials.csv": f"{_TRIAL} redone task outcome success time_s time_limit_s paused_s pauses path_mm "
        "path_efficiency end_error_mm least_clearance_mm safety_stops latched_stops drops mode assistance memory "
        "directions speed_mm_s dwell_s settings_changed calibration_error real_arm start_x_mm start_y_mm target_x_mm "
        "target_y_mm destination_x_mm destination_y_mm session visit distance_mm width_mm first_move_s movement_s "
        "wrong_selections reversals cues end_x_mm end_y_mm amplitude_mm end_along_mm end_across_mm "
        f"{' '.join(f'stops_{cause}' for cause in StopCause)} cue_utc cue_monotonic_s routine "
        "controls activity date",
        "samples.csv": f"{_TRIAL} since_cue_s timed state gaze_u gaze_v gaze_age_s intent intent_belief x_mm y_mm "
        "z_mm holding hand_in_view visit utc monotonic_s",
        "events.csv": "simulated participant session session_s position attempt since_cue_s source kind text "
        "cause utc monotonic_s",
        "notes.csv": "simulated participant session session_s position kind text utc monotonic_s",
        "wide.csv": "simulated participant group order consent calibration_error",
        "layouts.csv": f"{_TRIAL} visit item item_x_mm item_y_mm radius_mm",
        "screens.csv": f"{_TRIAL} visit item u v item_x_mm item_y_mm aspect window_width_px window_height_px",
        "throughput.csv": "simulated participant group condition distance_mm width_mm end_points misses movement_s "
        "amplitude_mm effective_width_mm difficulty_bits throughput_bits_s",
    }.items()
}
WIDE_MEASURES = ("time_s", "success", "path_efficiency", "least_clearance_mm", "safety_stops")
