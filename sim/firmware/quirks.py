"""The points on which the sources disagree or say nothing. The firmware can play each reading."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Quirks:
    """The defaults follow reports from real arms where there are any."""

    after_unreachable: Literal["freeze", "carry_on"] = "freeze"
    current_index: Literal["finished", "running"] = "finished"
    clear_resets_index: bool = False
    queue_runs_at_start: bool = False
    unknown_id: Literal["acknowledge", "alarm", "silence"] = "acknowledge"
    short_tool_offset: bool = False
    """Answer with the x bias alone, as firmware 3.3.0 does."""
    z_bias_sign: Literal[1, -1] = 1
    free_slots_bytes: Literal[4, 8] = 4
    force_stop_ends_homing: bool = True
    homes_during_alarm: bool = True
    settings_end_blend: bool = False
    """Come to rest wherever a queued setting lies between two continuous-path moves."""
    planner: Literal["replans", "look_ahead"] = "replans"
    """Whether a new segment extends the blend into the one under way, or Dobot's published look-ahead rules hold."""
    restart_alarm_stays: bool = False
    """Neither clearing nor homing ends alarm 0x00, as reported of firmware 3.3.0."""
    ptp_mode_9: Literal["absolute", "incremental"] = "absolute"
    loses_first_request: bool = False
    latency_s: float = 0.0
    """From request to reply, on top of wire time. A real arm's 10.2 ms pose read implies 0.0064."""
