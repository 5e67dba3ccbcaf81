"""Markers for EEG and other recordings, sent through Lab Streaming Layer with the times that the log has."""

from gazearm.live import lsl
from gazearm.study.run.marks import Mark

STREAM = "gazearm"


class MarkerOutlet:
    def __init__(self) -> None:
        pylsl = lsl.library()
        info = pylsl.StreamInfo(STREAM, "Markers", 1, pylsl.IRREGULAR_RATE, "string", "gazearm-markers")
        self._outlet = pylsl.StreamOutlet(info)

    def send(self, mark: Mark) -> None:
        self._outlet.push_sample([str(mark)], mark.t + lsl.clock_lead_s())
