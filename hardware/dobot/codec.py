"""Frames to bytes and back, with no I/O: `AA AA | length | id | ctrl | params | check`."""

from typing import NamedTuple

from gazearm.hardware.dobot.errors import FrameError

HEADER = b"\xaa\xaa"
OVERHEAD_BYTES = 6
MAX_PARAMS_BYTES = 248


class Frame(NamedTuple):
    id: int
    ctrl: int
    params: bytes = b""


def encode(id: int, ctrl: int, params: bytes = b"") -> bytes:
    if len(params) > MAX_PARAMS_BYTES:
        raise FrameError(f"A frame holds at most {MAX_PARAMS_BYTES} parameter bytes, not {len(params)}.")
    return b"\xaa\xaa%c%c%c%b%c" % (len(params) + 2, id, ctrl, params, -(id + ctrl + sum(params)) & 0xFF)


def decode(data: bytes) -> Frame:
    """The frame that `data` holds, with nothing before or after it."""
    frames = Parser().feed(data)
    if not frames or encode(*frames[0]) != data:
        raise FrameError(f"Not one whole frame (wrong header, length or checksum): {data[:40].hex(' ')}")
    return frames[0]


class Parser:
    """Finds the frames in a stream, however it is cut into pieces, and skips everything else.

    Nothing is escaped and the checksum leaves out the length, so a header may be false. After a bad frame the search
    resumes one byte on, which keeps a good frame that began inside it.
    """

    def __init__(self, max_params_bytes: int = MAX_PARAMS_BYTES) -> None:
        self._max_length = max_params_bytes + 2
        self.pending = b""

    def feed(self, data: bytes) -> list[Frame]:
        data = self.pending + data
        frames = []
        start, size = 0, len(data)
        while size - start > 2:
            length = data[start + 2]
            if data[start] == data[start + 1] == 0xAA and 2 <= length <= self._max_length:
                end = start + length + 4
                if end > size:
                    break
                if not sum(data[start + 3 : end]) & 0xFF:
                    frames.append(Frame(data[start + 3], data[start + 4], data[start + 5 : end - 1]))
                    start = end
                    continue
            found = data.find(HEADER, start + 1)
            start = found if found >= 0 else size - 1
        self.pending = data[start:]
        return frames

    def flush(self) -> list[Frame]:
        """Give up on an unfinished frame once the line is quiet, and return any whole ones that it hid."""
        frames = []
        while self.pending:
            self.pending = self.pending[1:]
            frames += self.feed(b"")
        return frames
