"""Our account of the arm's command queue, which drops a 33rd command without a word."""

from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import MoveFailed
from gazearm.hardware.dobot.link import Link

_PROBES = 8
# The rest of the depth is for probes, and for firmware that reports the running command as the current one.
_USABLE_SLOTS = p.QUEUE_DEPTH - 4
_START_S = 1.0
# Dobot's example values. A force-stop brakes at a multiple of the joint acceleration, which others may have left low.
_BRAKING = ((p.PTP_JOINT_RATES, p.FLOATS_8.pack(*[200.0] * 8)), (p.PTP_RATIOS, p.FLOATS_2.pack(100.0, 100.0)))


class CommandQueue:
    def __init__(self, link: Link, clock: Clock) -> None:
        self._link = link
        self._clock = clock
        self._rates = (0.0, 0.0)
        self.ready = False
        """False from a stop until `prepare`."""
        self.last = 0
        """The index of the last command that the arm took."""
        self.current = 0
        """Every command before this index has finished. This one has finished or is running: firmware may differ."""

    def start(self, speed_mm_s: float, acceleration_mm_s2: float) -> None:
        """Start the cleared queue and learn its index, which clearing may or may not have reset."""
        self._link.request(p.START_QUEUE, p.WRITE)
        self._rates = (speed_mm_s, acceleration_mm_s2)
        self.last, _ = self._probe()
        self.current = self.last - 1

    def prepare(self, speed_mm_s: float, acceleration_mm_s2: float) -> None:
        """Start the queue, and see that it runs and that our speed has taken hold."""
        self.start(speed_mm_s, acceleration_mm_s2)
        for id, params in _BRAKING:
            self.push(id, params)
        deadline = self._clock.now() + _START_S
        while self._clock.now() < deadline:
            self.refresh()
            if self.current >= self.last:
                _, speed, acceleration = p.FLOATS_3.unpack_from(self._link.request(p.CP_RATES))
                if speed <= speed_mm_s * 1.01 and acceleration <= acceleration_mm_s2 * 1.01:
                    self.ready = True
                    return
        raise MoveFailed("The arm does not take its speed settings, so it will not be moved. Press its Reset key.")

    def refresh(self) -> None:
        index = p.U64.unpack_from(self._link.request(p.CURRENT_INDEX))[0]
        if index <= self.last + 1:  # a larger one is left over from before a clear
            self.current = max(self.current, index)

    def counts_afresh(self) -> bool:
        """Whether the arm's index has gone back. On firmware that resets it, a clear looks the same as a restart."""
        gone_back = p.U64.unpack_from(self._link.request(p.CURRENT_INDEX))[0] < max(self.current, 1)
        if gone_back:
            self.ready, self.last, self.current = False, 0, 0
        return bool(gone_back)

    def has_room(self, slots: int) -> bool:
        if self.last - self.current + slots > _USABLE_SLOTS:
            self.refresh()
        return self.last - self.current + slots <= _USABLE_SLOTS

    def set_rates(self, speed_mm_s: float, acceleration_mm_s2: float) -> None:
        """For the continuous-path moves queued from here on. The junction speed is what sets the cruising speed."""
        if self._rates != (speed_mm_s, acceleration_mm_s2):
            self._rates = (speed_mm_s, acceleration_mm_s2)
            self.mark()

    def mark(self) -> int:
        """Queue a command that changes nothing."""
        return self.push(p.CP_RATES, self._packed_rates())

    def push(self, id: int, params: bytes) -> int:
        """Queue a command exactly once, and return its index."""
        for _ in range(3):
            expected = self.last + 1
            if self._link.queue(id, params, expected) == expected:
                self.last = expected
                return expected
            # A lost reply does not mean a lost command. The next command's index shows which it was.
            self.last, probes = self._probe()
            if self.last == expected + probes:
                return expected
            if self.last != expected or probes > 1:
                break
        raise MoveFailed("The arm's queue is out of step, so it was stopped. Check the USB cable, then try again.")

    def _probe(self) -> tuple[int, int]:
        """Queue harmless commands until one is answered. Returns its index, and how many were sent."""
        for sent in range(1, _PROBES + 1):
            index = self._link.queue(p.CP_RATES, self._packed_rates(), None)
            if index is not None:
                return index, sent
        raise MoveFailed("The arm does not acknowledge commands, so it was stopped. Check the USB cable.")

    def _packed_rates(self) -> bytes:
        speed_mm_s, acceleration_mm_s2 = self._rates
        return p.CP_RATES_LAYOUT.pack(acceleration_mm_s2, speed_mm_s, acceleration_mm_s2, 0)
