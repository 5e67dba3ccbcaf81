"""Skipping the slow, geometric tail of an iteration."""

import numpy as np

from gazearm.planning.checks import Floats

BURST = 12  # sweeps between attempts to leap; even, so that every burst does the same


class Leaper:
    """Watches `values` change in place. A leap is only a guess: the solver's own test decides when to stop."""

    def __init__(self, values: Floats) -> None:
        self._values, self._before, self._finite = values, values.copy(), np.isfinite(values)
        self._last_change: Floats | None = None

    def try_leap(self) -> bool:
        """If the last two changes shrank in proportion everywhere, add the rest of their series."""
        change = np.subtract(self._values, self._before, out=np.zeros_like(self._before), where=self._finite)
        earlier, self._last_change, leapt = self._last_change, change, False
        if earlier is not None and 0 < (size := np.abs(change).max()) < (earlier_size := np.abs(earlier).max()):
            ratio = size / earlier_size
            leapt = bool(np.abs(change - ratio * earlier).max() <= 0.1 * (1 - ratio) * size)
            if leapt:
                self._values += change * (ratio / (1 - ratio))
                self._last_change = None
        self._before[:] = self._values
        return leapt
