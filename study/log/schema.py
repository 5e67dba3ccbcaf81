"""Format 1 of the log. docs/log-format.md explains it. A later format may add to this, and must still read it."""

import contextlib
from pathlib import Path

from gazearm.errors import InputError

APPLICATION_ID = 0x675A4152  # "gZAR"
FORMAT_VERSION = 1

# A log may lack this table, or its rows for some segments.
SCREENS = """CREATE TABLE IF NOT EXISTS screens (
    segment INTEGER NOT NULL, tick INTEGER NOT NULL, changes TEXT NOT NULL, PRIMARY KEY (segment, tick)
) WITHOUT ROWID"""
# Nor need it have this one, of the SHA-256 of each pseudonym that was withdrawn.
WITHDRAWALS = "CREATE TABLE IF NOT EXISTS withdrawals (digest TEXT PRIMARY KEY) WITHOUT ROWID"

# The ticks' floats have no declared type, because a REAL column would store -0.0 as 0.
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE study (protocol TEXT, simulated INTEGER NOT NULL, withdrawn INTEGER NOT NULL);
CREATE TABLE sessions (id INTEGER PRIMARY KEY, started TEXT NOT NULL, started_t REAL NOT NULL, details TEXT NOT NULL);
CREATE TABLE participants (participant TEXT PRIMARY KEY, group_name TEXT NOT NULL, order_row INTEGER NOT NULL);
CREATE TABLE plans (
    participant TEXT NOT NULL, position INTEGER NOT NULL, condition TEXT NOT NULL, phase TEXT NOT NULL,
    number INTEGER NOT NULL, task TEXT NOT NULL, limit_s REAL, layout TEXT NOT NULL,
    PRIMARY KEY (participant, position)
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, participant TEXT NOT NULL, session INTEGER NOT NULL, t REAL NOT NULL,
    kind TEXT NOT NULL, step TEXT, position INTEGER, data TEXT NOT NULL
);
CREATE TABLE segments (
    id INTEGER PRIMARY KEY, participant TEXT NOT NULL, session INTEGER NOT NULL, setup TEXT NOT NULL
);
CREATE TABLE trials (
    participant TEXT NOT NULL, position INTEGER NOT NULL, attempt INTEGER NOT NULL,
    segment INTEGER, first_tick INTEGER, last_tick INTEGER, cue_t REAL,
    outcome TEXT NOT NULL, redone INTEGER NOT NULL DEFAULT 0,
    time_s REAL, paused_s REAL, pauses INTEGER, path_mm REAL, straight_mm REAL, end_error_mm REAL,
    least_clearance_mm REAL, safety_stops INTEGER, latched_stops INTEGER, drops INTEGER, settings_changed INTEGER,
    PRIMARY KEY (participant, position, attempt)
);
CREATE TABLE ticks (
    segment INTEGER NOT NULL, tick INTEGER NOT NULL, t NOT NULL,
    gaze_t, gaze_u, gaze_v,
    x, y, z, queue_x, queue_y, queue_z, ahead_mm,
    moving INTEGER, homed INTEGER, homing INTEGER, holding INTEGER, alarms TEXT,
    table_t, hands TEXT, things TEXT, objects TEXT, table_problem TEXT, bumped INTEGER,
    page_visible INTEGER, page_has_keyboard INTEGER, page_responsive INTEGER, page_covered INTEGER,
    orders TEXT, state TEXT NOT NULL, timed INTEGER NOT NULL, belief TEXT, commands TEXT, events TEXT,
    PRIMARY KEY (segment, tick)
) WITHOUT ROWID;
{SCREENS};
"""


def refuse_to_replace_log(path: Path) -> None:
    """For whatever saves a file where the user says."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        if file.read(16) == b"SQLite format 3\0":
            raise InputError(f"{path} is a log, and is left as it is. Choose another name with --out.")
