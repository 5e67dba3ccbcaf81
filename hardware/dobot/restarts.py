"""Reading the arm's alarms, so that 0x00 means a new restart even on firmware that never clears it."""

from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.link import Link
from gazearm.hardware.dobot.queue import CommandQueue

_SHORTEST_RESTART_S = 2.5  # half of what the manual gives for a reset


class AlarmReader:
    """A restarting controller is deaf for seconds, and then counts its queue from 0. Both can be noticed."""

    def __init__(self, link: Link, clock: Clock, queue: CommandQueue) -> None:
        self._link, self._clock, self._queue = link, clock, queue
        self._heard_at = clock.now()
        self._restarted = False
        self.restart_alarm_stays = False

    def read(self) -> tuple[int, ...]:
        codes = alarms.from_bitmap(self._link.request(p.ALARMS))
        if self.restart_alarm_stays:
            # Until something has been queued, a restart loses nothing that we rely on.
            if self._clock.now() - self._heard_at > _SHORTEST_RESTART_S and self._queue.last:
                self._restarted |= self._queue.counts_afresh()
            codes = tuple(code for code in codes if code != alarms.RESTARTED or self._restarted)
        self._heard_at = self._clock.now()
        return codes

    def wipe(self) -> tuple[int, ...]:
        """Clear the alarms, and return those that come straight back."""
        began = self._clock.now()
        self._link.request(p.ALARMS, p.WRITE)
        stays = alarms.RESTARTED in alarms.from_bitmap(self._link.request(p.ALARMS))
        if self._clock.now() - began < _SHORTEST_RESTART_S:
            self.restart_alarm_stays, self._restarted, self._heard_at = stays, False, self._clock.now()
        return self.read()
