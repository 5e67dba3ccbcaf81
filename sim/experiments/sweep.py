"""Many trials on every core, with confidence intervals. A trial's numbers depend on its seed alone."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Self

from joblib import Parallel, delayed
from scipy import special

from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.experiments.trials import Condition, Outcome, run_trial

TUNING_SEEDS = range(1_000_000_000, 1_000_000_040)  # never those that are reported
_WORTH_WORKERS = 60  # fewer trials than this finish before a worker has started

# For each baseline: where its search starts, and the values of each setting to try.
_SEARCHES = {
    Baseline("joystick", 0.1, 40): {
        "amount": (15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 85, 100),
        "dwell_s": (0.03, 0.1, 0.2, 0.3, 0.45),
        "window": (3, 5, 9, 15),
    },
    Baseline("dwell-step", 0.4, 20): {
        "amount": (8, 12, 16, 20, 24, 28, 35, 45),
        "dwell_s": (0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0),
        "window": (3, 5, 9, 15),
    },
}


class Sweep:
    """`jobs` is the number of worker processes; None uses every core. `on_trial` is called as each trial ends."""

    def __init__(self, jobs: int | None = None, on_trial: Callable[[], None] = lambda: None) -> None:
        self._jobs = jobs
        self._on_trial = on_trial
        self._trials_asked = 0

    def run(self, condition: Condition, seeds: Sequence[int], keep_paths: bool = False) -> list[Outcome]:
        self._trials_asked += len(seeds)
        parallel = Parallel(self._jobs or (-1 if self._trials_asked >= _WORTH_WORKERS else 1), return_as="generator")
        outcomes = []
        for outcome in parallel(delayed(run_trial)(condition, seed, keep_paths) for seed in seeds):
            outcomes.append(outcome)
            self._on_trial()
        return outcomes

    def tuned_baselines(self, condition: Condition) -> list[Baseline]:
        """Each baseline at its best for this person and task, by walking downhill along one setting at a time."""
        times_s: dict[Baseline, float] = {}

        def mean_time_s(baseline: Baseline) -> float:
            if baseline not in times_s:
                outcomes = self.run(as_baseline(condition, baseline), TUNING_SEEDS)
                times_s[baseline] = fmean(outcome.time_s for outcome in outcomes)
            return times_s[baseline]

        tuned = []
        for best, choices in _SEARCHES.items():
            while (better := min(_neighbours(best, choices), key=mean_time_s)) != best:
                best = better
            tuned.append(best)
        return tuned


def as_baseline(condition: Condition, baseline: Baseline) -> Condition:
    settings = condition.settings.model_copy(update={"mode": "steer", "adapt": False})
    return replace(condition, settings=settings, mode_factory=baseline)


def _neighbours(baseline: Baseline, choices: dict[str, tuple[float, ...]]) -> list[Baseline]:
    found = [baseline]
    for name, values in choices.items():
        at, reach = values.index(getattr(baseline, name)), 2 if name == "amount" else 1
        found += [replace(baseline, **{name: value}) for value in values[max(at - reach, 0) : at + reach + 1]]  # type: ignore[arg-type]
    return found


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of_mean(cls, samples: Iterable[float]) -> Self:
        values = list(samples)
        mean, count = fmean(values), len(values)
        margin = float(special.stdtrit(count - 1, 0.975)) * stdev(values) / math.sqrt(count) if count > 1 else 0.0
        return cls(mean, max(mean - margin, 0.0), mean + margin)

    @classmethod
    def of_percentage(cls, successes: Iterable[bool]) -> Self:
        """Wilson's interval."""
        flags = list(successes)
        share, pull = fmean(flags), 1.96**2 / len(flags)
        middle, margin = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return cls(100 * share, 100 * max(middle - margin, 0) / (1 + pull), 100 * (middle + margin) / (1 + pull))

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}}-{self.high:{spec}})"


@dataclass(frozen=True)
class Summary:
    trials: int
    arrived_percent: Estimate
    time_s: Estimate
    path_mm: Estimate
    contacts: int  # trials with any
    drops: int
    least_clearance_mm: float | None

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        clearance_mm = min(outcome.least_clearance_mm for outcome in outcomes)
        return cls(
            trials=len(outcomes),
            arrived_percent=Estimate.of_percentage(outcome.arrived for outcome in outcomes),
            time_s=Estimate.of_mean(outcome.time_s for outcome in outcomes),
            path_mm=Estimate.of_mean(outcome.path_mm for outcome in outcomes),
            contacts=sum(outcome.contacts > 0 for outcome in outcomes),
            drops=sum(outcome.drops for outcome in outcomes),
            least_clearance_mm=clearance_mm if math.isfinite(clearance_mm) else None,
        )
