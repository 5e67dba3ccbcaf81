"""Command ids and parameter layouts of the Magician's serial protocol (V1.1.5). Units: mm, degrees, seconds."""

from struct import Struct

BAUD = 115_200
BYTE_S = 10 / BAUD  # 8N1
QUEUE_DEPTH = 32

READ, WRITE, QUEUED = 0, 1, 3
CTRL_MASK = 3

SERIAL_NUMBER = 0
NAME = 1
VERSION = 2
RAIL = 3
POSE = 10
ALARMS = 20
HOME_POINT = 30
HOME = 31
TOOL_OFFSET = 60
SUCTION = 62
GRIPPER = 63
JOG_JOINT_RATES = 70
JOG_LINEAR_RATES = 71
JOG_RATIOS = 72
JOG = 73
PTP_JOINT_RATES = 80
PTP_LINEAR_RATES = 81
JUMP_HEIGHTS = 82
PTP_RATIOS = 83
PTP_MOVE = 84
CP_RATES = 90
CP_MOVE = 91
WAIT = 110
LOST_STEP_THRESHOLD = 170
LOST_STEP_CHECK = 171
START_QUEUE = 240
STOP_QUEUE = 241
FORCE_STOP = 242
CLEAR_QUEUE = 245
CURRENT_INDEX = 246
FREE_SLOTS = 247

U32 = Struct("<I")
U64 = Struct("<Q")
FLOAT = Struct("<f")
FLOATS_2 = Struct("<2f")
FLOATS_3 = Struct("<3f")
FLOATS_4 = Struct("<4f")
FLOATS_8 = Struct("<8f")
MOVE = Struct("<B4f")  # mode, x, y, z, then r (PTP) or a reserved float (CP)
CP_RATES_LAYOUT = Struct("<3fB")  # planned acceleration, junction speed, acceleration, real-time flag
CP_ABSOLUTE = 1

# The fewest parameter bytes in the reply to a read. Some firmware gives only the first float of the tool offset.
READ_BYTES = {
    VERSION: 3,
    POSE: 32,
    ALARMS: 16,
    HOME_POINT: 16,
    TOOL_OFFSET: 4,
    SUCTION: 2,
    GRIPPER: 2,
    CP_RATES: 12,
    CURRENT_INDEX: 8,
    FREE_SLOTS: 4,
}
