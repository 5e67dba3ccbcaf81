"""The alarm bitmap, and what each alarm means."""

from collections.abc import Iterable

from gazearm.hardware.arm import Alarm

BITMAP_BYTES = 16
RESTARTED = 0x00
UNKNOWN_COMMAND = 0x01
NO_SOLUTION = 0x11
PAST_LIMIT = 0x12
ABOVE_CEILING = 0x15
NO_SOLUTION_MIDWAY = 0x21
PAST_LIMIT_MIDWAY = 0x22
FIRST_LIMIT = 0x40
TOO_STRETCHED = 0x48
TOO_FOLDED = 0x49
LOST_STEPS = range(0x50, 0x54)

_CLEAR = "Clear the alarm."
_RESTART = "Switch the arm off and on, then home it."
_RETARGET = "Clear the alarm and choose a target nearer the middle of the workspace."
_MOVE_BACK = "Hold the unlock key on the forearm, guide the arm to the middle of its range, then home it."

_MEANINGS = {
    RESTARTED: ("the controller has restarted", "Home the arm."),
    UNKNOWN_COMMAND: ("unknown command", _CLEAR),
    0x02: ("file system fault", _RESTART),
    0x03: ("fault in the link between the controller's chips", _RESTART),
    0x04: ("angle sensor fault", _RESTART),
    0x10: ("the planned move meets a singularity", _RETARGET),
    NO_SOLUTION: ("the target is out of reach", _RETARGET),
    PAST_LIMIT: ("the target is past a joint limit", _RETARGET),
    0x13: ("repeated point in a move", _CLEAR),
    0x14: ("bad arc", _CLEAR),
    ABOVE_CEILING: ("a jump starts or ends above its ceiling", _CLEAR),
    0x20: ("singularity while moving", _RETARGET),
    NO_SOLUTION_MIDWAY: ("the move went out of reach", _RETARGET),
    PAST_LIMIT_MIDWAY: ("the move reached a joint limit", _RETARGET),
    **{0x30 + j: (f"joint {j + 1} too fast", "Clear the alarm and lower the speed.") for j in range(4)},
    **{
        FIRST_LIMIT + 2 * j + side: (f"joint {j + 1} at its {name} limit", _MOVE_BACK)
        for j in range(4)
        for side, name in enumerate(("positive", "negative"))
    },
    TOO_STRETCHED: ("the linkage is too stretched", _MOVE_BACK),
    TOO_FOLDED: ("the linkage is too folded", _MOVE_BACK),
    **{
        code: (f"joint {j + 1} lost steps", "Remove what it hit, then home the arm.")
        for j, code in enumerate(LOST_STEPS)
    },
}


def describe(code: int) -> str:
    """The alarm's name and its cure, in one line."""
    name, cure = _MEANINGS.get(code, ("undocumented", "Clear the alarm; if it returns, switch the arm off and on."))
    return f"Alarm 0x{code:02X}: {name}. {cure}"


def worded(code: int) -> Alarm:
    alarm = Alarm(code)
    alarm.text = describe(code)
    return alarm


def spoils_homing(code: int) -> bool:
    """Whether the counted pose may no longer be the true one."""
    return code == RESTARTED or code in LOST_STEPS


def ends_move(code: int) -> bool:
    """Whether a move was refused or cut short."""
    return 0x10 <= code < 0x30


def from_bitmap(bitmap: bytes) -> tuple[int, ...]:
    bits = int.from_bytes(bitmap[:BITMAP_BYTES], "little")
    return tuple(code for code in range(bits.bit_length()) if bits >> code & 1) if bits else ()


def to_bitmap(codes: Iterable[int]) -> bytes:
    bits = 0
    for code in codes:
        bits |= 1 << code
    return bits.to_bytes(BITMAP_BYTES, "little")
