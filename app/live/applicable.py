"""Which settings make a difference just now. The console hides the others."""

from gazearm.control.interaction.layout import CHOOSE, Layout
from gazearm.control.modes.table import MODES
from gazearm.control.settings import Settings


def settings_that_apply(layout: Layout, settings: Settings, follows_a_face: bool) -> list[str]:
    by_gaze, chooses = not settings.scans, layout.mode == CHOOSE
    is_own_mode = not chooses and layout.mode not in MODES  # which may read any of them
    applies = {
        "dwell_s": settings.select_by == "dwell",
        "assistance": is_own_mode or (layout.mode == "steer" and not layout.draws),
        "step_mm": is_own_mode or layout.mode == "step",
        "scan_s": settings.select_by == "scan",
        "pictures": chooses and settings.mode != "play" and settings.directions > 2,
        "afterwards": chooses,
        "arrow_size": layout.mode != "play",
        "arrow_inset": bool(layout.slots),
        "eye": by_gaze and follows_a_face,
        "adapt": by_gaze,
        "gaze_cursor": by_gaze,
    }
    return [name for name in Settings.model_fields if applies.get(name, True)]
