"""Our MDP solvers against stormpy, quantecon and mdpsolver, on one thread. Run as `python benchmarks/mdp.py`.

Each peer gets the method and the loosest stopping rule that bring it within 1e-4 of the true utilities soonest,
found by trial against the truth. Ours is simply asked for 1e-4.
"""

import math
import subprocess
import sys

import numpy as np
from mdp_peers import PEERS, Problem
from scipy import sparse
from threadpoolctl import threadpool_limits
from timing import timed

from gazearm.planning import MDP, STEPS, Plan, modified_policy_iteration, neighbour_slip, solve_grid, value_iteration

ACCURACY, GAMMA, OBSTACLE_SHARE = 1e-4, 0.99, 0.15
PRECISIONS = (1e-1, 1e-2, 1e-3, 2e-4, 1e-5, 1e-6, 1e-7, 1e-8)
REPEATS = 9  # the least time counts, because other work on the machine only ever adds to it
HOPELESS = 2.5  # a setting this many times slower than the best is not tried again on the larger grid

MEMORY_SCRIPT = """
import numpy as np, tracemalloc
from gazearm.planning import Plan, solve_grid
blocked = np.random.default_rng(5).random((1024, 1024)) < 0.15
blocked[500:505, 500:505] = False
rewards = np.where(blocked, -1, -0.04)
for solve in (lambda side: solve_grid(rewards[:side], blocked[:side]), lambda side: Plan(blocked[:side], (502, 502))):
    solve(503)
    tracemalloc.start()
    solve(1024)
    print(tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
"""


def random_grid(rng, side, obstacle_reward):
    terminal = rng.random((side, side)) < OBSTACLE_SHARE
    rewards, goal = np.where(terminal, obstacle_reward, -0.04), tuple(rng.integers(side, size=2))
    rewards[goal], terminal[goal] = 1, True
    return rewards, terminal


def grid_problem(rewards, terminal):
    """The matrices that a peer needs for a grid, built with whole-array operations."""
    side, states, confusion = len(rewards), np.arange(rewards.size, dtype=np.int32), neighbour_slip()
    bordered = np.pad(states.reshape(side, side), 1, constant_values=-1)
    targets = np.stack([bordered[1 + r : side + 1 + r, 1 + c : side + 1 + c].ravel() for r, c in STEPS], axis=1)
    targets, transitions = np.where(targets < 0, states[:, None], targets), []
    for chances in confusion:
        arrays = (
            np.tile(chances[chances > 0], len(states)),
            targets[:, chances > 0].ravel(),
            np.arange(len(states) + 1) * 3,
        )
        transitions.append(sparse.csr_matrix(arrays, shape=(len(states),) * 2))
    return Problem(transitions, np.repeat(rewards.reshape(-1, 1), 8, axis=1), GAMMA, terminal.ravel())


def random_problem(rng, states, actions, successors):
    def matrix():
        chances, targets = rng.dirichlet(np.ones(successors), states), rng.integers(states, size=states * successors)
        return sparse.csr_matrix((chances.ravel(), targets, np.arange(states + 1) * successors), shape=(states, states))

    return Problem([matrix() for _ in range(actions)], rng.random((states, actions)), GAMMA, np.zeros(states, bool))


def race(problem, settings):
    """Rows of (solve ms, build ms, peer, method, precision), from each setting's first accurate precision."""
    truth, built, rows = value_iteration(MDP(*problem), 1e-8).utilities, {}, []
    for peer, method, loosest in settings:
        build, solve, _ = PEERS[peer]
        if peer not in built:
            built[peer] = timed(build, problem, repeats=REPEATS if peer == "quantecon" else 1)
        build_ms, model = built[peer]
        for precision in (each for each in PRECISIONS if each <= loosest):
            solve_ms, utilities = timed(solve, model, method, precision)
            best_ms = min((row[0] for row in rows), default=math.inf)
            if np.abs(utilities[: len(truth)] - truth).max() <= ACCURACY:
                if solve_ms < 1.5 * best_ms:
                    solve_ms = min(solve_ms, timed(solve, model, method, precision, repeats=REPEATS - 1)[0])
                rows.append((solve_ms, build_ms, peer, method, precision))
                break
            if solve_ms > 1.5 * best_ms:  # a tighter rule would only be slower
                break
    return truth, rows


def report(work, ours_ms, peer_ms, peer, target):
    print(f"| {work} | {ours_ms:.2f} | {peer_ms:.1f} ({peer}) | {peer_ms / ours_ms:.1f}x | {target}x |", flush=True)


def report_with_building(work, ours_ms, rows, matrices_ms, target):
    solve_ms, build_ms, peer, *_ = min(rows, key=lambda row: row[0] + row[1])
    report(work, ours_ms, matrices_ms + build_ms + solve_ms, peer, target)


def report_general(work, problem, truth, rows):
    for name, solve in (("Value", value_iteration), ("Modified policy", modified_policy_iteration)):
        ours_ms, solution = timed(lambda solve=solve: solve(MDP(*problem), ACCURACY), repeats=REPEATS)
        assert np.abs(solution.utilities - truth).max() <= ACCURACY
        report_with_building(f"{name} iteration, {work}, with building", ours_ms, rows, 0, 2)


def all_settings():
    return [(peer, method, math.inf) for peer, (*_, methods) in PEERS.items() for method in methods]


def grids(rng):
    for obstacle_reward in (-1, -10):  # at -10 no cell gives up, so every utility depends on the goal
        settings = all_settings()
        for side in (128, 256):
            name, grid = f"{side}², obstacles {obstacle_reward}", random_grid(rng, side, obstacle_reward)
            matrices_ms, problem = timed(grid_problem, *grid, repeats=REPEATS)
            truth, rows = race(problem, settings)
            ours_ms, solution = timed(solve_grid, *grid, GAMMA, ACCURACY, repeats=REPEATS)
            assert np.abs(solution.utilities.ravel() - truth).max() <= ACCURACY
            report(f"Grid {name}, to solve", ours_ms, min(rows)[0], min(rows)[2], 15)
            report_with_building(f"Grid {name}, with building", ours_ms, rows, matrices_ms, 30)
            report_general(f"grid-like {name}", problem, truth, rows)
            settings = [row[2:] for row in sorted(rows) if row[0] < HOPELESS * min(rows)[0]]


def repairs(rng):
    blocked, goal = rng.random((128, 128)) < OBSTACLE_SHARE, (90, 40)
    blocked[89:92, 39:42] = False
    plan, times = Plan(blocked, goal), []
    for obstacle in rng.permutation(np.argwhere(blocked))[:200]:
        blocked[tuple(obstacle)] = False
        blocked[tuple(np.clip(obstacle + STEPS[rng.integers(8)], 0, 127))] = True
        blocked[goal] = False
        times.append(timed(plan.repair, blocked)[0])
    fresh_ms, fresh = timed(Plan, blocked, goal, repeats=5)
    np.testing.assert_allclose(plan.cost_to_go, fresh.cost_to_go, rtol=0, atol=2 * ACCURACY)
    report("Repair after one obstacle moves, 128², mean", np.mean(times), fresh_ms, "our fresh solve", 5)


def main():
    rng = np.random.default_rng(31415)
    for build, solve, methods in PEERS.values():  # let the peers compile too
        for method in methods:
            solve(build(grid_problem(*random_grid(rng, 8, -1))), method, 1e-3)
    print("| Work | Ours, ms | Fastest peer, ms | Ratio | Target |\n|---|---|---|---|---|")
    grids(rng)
    for states, actions, successors in ((30_000, 6, 4), (10_000, 10, 10)):
        problem = random_problem(rng, states, actions, successors)
        work = f"random {states:,} states, {actions} actions, {successors} successors"
        report_general(work, problem, *race(problem, all_settings()))
    repairs(rng)
    peaks = subprocess.run([sys.executable, "-c", MEMORY_SCRIPT], capture_output=True, text=True, check=True).stdout
    for name, peak in zip(("solve_grid", "Plan"), peaks.split(), strict=True):
        print(f"| Peak allocation, {name} on 1024² | {float(peak):.0f} MB | | | 200 MB |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
