"""Markers for EEG and other recordings, sent through Lab Streaming Layer with the times that the log has."""

from gazearm.live import lsl
from gazearm.study.run.marks import Mark

STREAM = "gazearm"

_IRREGULAR_RATE = 0.0


class MarkerOutlet:
    def __init__(self) -> None:
        self._outlet = lsl.outlet(STREAM, "Markers", 1, _IRREGULAR_RATE, "string", "gazearm-markers")

    def send(self, mark: Mark) -> None:
        self._outlet.push_sample([str(mark)], mark.t + lsl.clock_lead_s())
