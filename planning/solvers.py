"""Value, policy and modified policy iteration. Each returns utilities within `tolerance` of the truth, or raises."""

import math

import numpy as np

from gazearm.errors import InputError
from gazearm.planning import backups, checks
from gazearm.planning.checks import Floats
from gazearm.planning.errors import NotConverged
from gazearm.planning.leaps import BURST, Leaper
from gazearm.planning.mdp import MDP, Solution
from gazearm.planning.policies import Endings, Evaluator

TOLERANCE = 1e-6
MAX_ITERATIONS = 1_000_000
ROUNDING = float(np.finfo(np.float64).eps) / 2
# Without discounting, sweeps cannot tell slow progress from none. After this many, exact evaluation decides.
ENDLESS_MOVES = 1e9
UNDISCOUNTED_SWEEPS = 2000
# On a well-mixed problem the changes of simultaneous sweeps soon become equal, which pins the answer down. If their
# span shrinks by less than this a sweep, news has far to travel, and sweeps in place carry it faster.
WELL_MIXED = 0.85


def value_iteration(mdp: MDP, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS) -> Solution:
    """Repeat Bellman backups. `max_iterations` counts sweeps."""
    return _Run(mdp, tolerance, max_iterations).by_sweeps(evaluation_sweeps=0)


def modified_policy_iteration(
    mdp: MDP, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS, sweeps: int = 20
) -> Solution:
    """Improve the policy, then evaluate it with up to `sweeps` sweeps. `max_iterations` counts improvements."""
    if not isinstance(sweeps, int | np.integer) or sweeps < 0:
        raise InputError(f"sweeps is {sweeps}; it must be a whole number, 0 or more.")
    return _Run(mdp, tolerance, max_iterations).by_sweeps(int(sweeps))


def policy_iteration(mdp: MDP, tolerance: float = TOLERANCE, max_iterations: int = MAX_ITERATIONS) -> Solution:
    """Improve the policy, then evaluate it by solving its linear system. `max_iterations` counts improvements."""
    run = _Run(mdp, tolerance, max_iterations)
    run.relax(sweeps=10)  # a better first policy saves several linear solves
    return run.by_exact_evaluation()


class _Run:
    """One attempt to solve an MDP: the utilities so far, and the best that can be said of them."""

    def __init__(self, mdp: MDP, tolerance: float, max_iterations: int) -> None:
        self.mdp, self.tolerance = mdp, checks.positive("tolerance", tolerance)
        self.max_iterations, self.iterations = int(checks.positive("max_iterations", max_iterations)), 0
        self.endings = Endings(mdp) if mdp.gamma == 1 else None
        self.error_bound = math.inf
        self._ranking, self.utilities = backups.rank_by_reward(mdp.table)
        self._blocks: backups.Blocks | None = None
        ends, steps = self.utilities[mdp.ends], self.utilities[~mdp.ends]
        self._best_end, self._cheapest_step = ends.max(initial=0.0), -steps.max(initial=-math.inf)
        # Starting low lets a sweep prefer the neighbours that it has already improved.
        if mdp.gamma == 1:
            self.utilities[~mdp.ends] = ends.min(initial=0.0) + steps.min(initial=0.0) * 4 * math.sqrt(mdp.states)
        elif len(ends) and len(steps):
            self.utilities[~mdp.ends] = steps.min() / (1 - mdp.gamma)
        self._climb = float(self.utilities.max())

    def by_sweeps(self, evaluation_sweeps: int) -> Solution:
        spans: list[float] = []
        scattered, leaper = _is_scattered(self.mdp), Leaper(self.utilities)
        at_once, swept = scattered or not self.mdp.ends.any(), 0
        if evaluation_sweeps and scattered:  # the policy of best rewards is known without a sweep
            self._evaluate(min(evaluation_sweeps, 3), at_once, span=0.0)
        while True:
            solution, span = self._back_up()
            if solution is not None:
                return solution
            if self.endings and (swept >= UNDISCOUNTED_SWEEPS or span <= 2 * self._residual()):
                return self.by_exact_evaluation()
            spans, swept = [*spans[-4:], span], swept + 1 + evaluation_sweeps
            slow = len(spans) == 5 and span > WELL_MIXED**4 * spans[0]
            at_once = at_once and (scattered or not slow)
            if evaluation_sweeps:
                self._evaluate(evaluation_sweeps, at_once, span)
            elif not at_once:
                made = self.relax(min(UNDISCOUNTED_SWEEPS, self.max_iterations - self.iterations - 1))
                self.iterations, swept = self.iterations + made, swept + made
            if (evaluation_sweeps or swept % BURST == 0) and (self.mdp.ends.any() or not at_once):
                before = self.utilities.copy()
                if leaper.try_leap():
                    self._climb += float((self.utilities - before).max())

    def by_exact_evaluation(self) -> Solution:
        mdp, endings, evaluator = self.mdp, self.endings, Evaluator(self.mdp)
        states = np.arange(mdp.states)
        policy = backups.action_values(mdp.table, self.utilities).argmax(axis=1)
        resting = endings.make_proper(policy) if endings else np.zeros(mdp.states, np.bool_)
        self.utilities = evaluator.utilities(policy, resting, guess := self.utilities)
        if endings and not self._magnitude() <= ENDLESS_MOVES * np.abs(mdp.rewards).max():
            # A policy that ends only by a long run of slips has a linear system that rounding makes meaningless.
            resting = endings.make_proper(policy := endings.direct_policy())
            self.utilities = evaluator.utilities(policy, resting, guess)
        while True:
            self._count_iteration()
            values = backups.action_values(mdp.table, self.utilities)
            present, best = np.where(resting, 0.0, values[states, policy]), values.argmax(axis=1)
            # A gain within the solve's own error is a tie, and following ties could go round for ever.
            noise = 8 * np.abs(present - self.utilities).max() + 64 * ROUNDING * self._magnitude()
            gains = values[states, best] - present
            better = gains > max(noise, self._residual() * (mdp.gamma < 1))
            rests = ~better & endings.can_rest & (present < -noise) if endings else np.zeros_like(better)
            if not (better.any() or rests.any()):
                break
            policy[better], resting = best[better], (resting & ~better) | rests
            if endings:
                endings.require_proper(policy, resting)
            self.utilities = evaluator.utilities(policy, resting, self.utilities)
        if endings is None:
            return self._certified()
        policy[resting] = endings.rest_action[resting]
        moves = evaluator.expected_moves(policy, resting).max()
        self.error_bound = moves * (np.abs(present - self.utilities).max() + max(gains.max(), 0.0))
        self._require_precision(self.error_bound + ROUNDING * self._magnitude())
        return self._solution(self.utilities, policy)

    def relax(self, sweeps: int) -> int:
        """Sweep in place until nothing changes, at most `sweeps` times. Returns the number that changed something."""
        table, made, leaper, before = self.mdp.table, 0, Leaper(self.utilities), self.utilities.copy()
        self._blocks = blocks = self._blocks or backups.find_blocks(table)
        blocks.updated_at[:] = blocks.changed_at[:] = 0
        while made < sweeps:
            burst = min(BURST, sweeps - made)
            made += (busy := backups.relax(table, blocks, self.utilities, self._residual(), burst))
            if busy < burst:
                break
            if leaper.try_leap():
                blocks.updated_at[:] = blocks.changed_at[:] = 0
        self._climb += float((self.utilities - before).max())
        return made

    def _certified(self) -> Solution:
        """Bound the error of utilities that are already right but for rounding."""
        if not self.mdp.ends.any():
            # The bounds don't mind a constant offset, and smaller numbers round less.
            self.utilities = self.utilities - self.utilities.mean()
        self._ranking, _ = backups.rank_by_reward(self.mdp.table)
        self._climb = float(self.utilities.max())
        return self.by_sweeps(evaluation_sweeps=0)

    def _evaluate(self, sweeps: int, at_once: bool, span: float) -> None:
        chain, before = self._ranking.chain, self.utilities.copy()
        if at_once:
            # There is little point in evaluating finely a policy that is about to change.
            backups.evaluate(chain, self.utilities, sweeps, max(2 * self._residual(), span / 30))
        else:
            backups.relax(chain, backups.find_blocks(chain), self.utilities, self._residual(), sweeps)
        self._climb += float((self.utilities - before).max())
        if not at_once:
            self.relax(sweeps=6)  # improving in place carries news of a better action further

    def _back_up(self) -> tuple[Solution | None, float]:
        """One simultaneous sweep. Returns the solution if that proves it, and the span of the changes."""
        self._count_iteration()
        mdp, shift = self.mdp, 0.0
        least, greatest = backups.backup_all(mdp.table, self.utilities, self._ranking, self._climb)
        self._climb += greatest
        if mdp.gamma < 1:
            # MacQueen's bounds: each true utility is above the new one by `least` to `greatest` times the horizon.
            horizon = mdp.gamma / (1 - mdp.gamma)
            shift, self.error_bound = horizon * (greatest + least) / 2, horizon * (greatest - least) / 2
            rounding = ROUNDING * (self._magnitude() / (1 - mdp.gamma) + abs(shift))
            if not self.error_bound > 16 * rounding:
                self._require_precision(2 * rounding)
            self.error_bound += rounding
        elif self._cheapest_step > 2 * (residual := max(greatest, -least)):
            self.error_bound = 2 * residual * self._most_moves() + ROUNDING * self._magnitude() * self._most_moves()
        if self.error_bound <= self.tolerance:
            return self._solution(self.utilities + shift * ~mdp.ends, self._ranking.policy), greatest - least
        return None, greatest - least

    def _most_moves(self) -> float:
        """Without discounting: how many moves, each costing something, the worst state's utility would pay for."""
        return float(max(self._best_end - self.utilities.min(), 0) / self._cheapest_step + 2)

    def _residual(self) -> float:
        """A Bellman residual small enough to give the tolerance, or to hand over to exact evaluation."""
        if self.mdp.gamma < 1:
            return 0.5 * self.tolerance * (1 - self.mdp.gamma)
        if self._cheapest_step > 0:
            return min(self.tolerance / self._most_moves(), self._cheapest_step) / 4
        return self.tolerance

    def _magnitude(self) -> float:
        return float(max(self.utilities.max(), -self.utilities.min()))

    def _require_precision(self, best_possible: float) -> None:
        if not best_possible <= self.tolerance:
            raise NotConverged(
                f"Rounding alone could make these utilities wrong by {best_possible:.2g}, more than the tolerance of "
                f"{self.tolerance:g}. Raise the tolerance, or lower gamma or the rewards."
            )

    def _count_iteration(self) -> None:
        if self.iterations >= self.max_iterations:
            raise NotConverged(
                f"The utilities did not converge to {self.tolerance:g} in {self.iterations} iterations. "
                "Raise max_iterations or the tolerance, or try another solver."
            )
        self.iterations += 1

    def _solution(self, utilities: Floats, policy: backups.Policy) -> Solution:
        initial_utility = float(self.mdp.initial @ utilities)
        return Solution(utilities, policy, initial_utility, float(self.error_bound), self.iterations)


def _is_scattered(mdp: MDP) -> bool:
    """Whether consecutive states lead to unrelated ones, so that sweeping in their order gains little."""
    successors = mdp.table.successors
    sample = successors[len(successors) // 2 :][:256] // backups.BLOCK
    return len(np.unique(sample)) > 128
