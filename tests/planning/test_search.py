import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from gazearm.errors import InputError
from gazearm.planning import STEPS, Unreachable, load_map, shortest_path


@pytest.mark.parametrize(("name", "every"), [("Boston_0_256.map", 1), ("maze512-32-9.map", 40)])
def test_moving_ai_lengths(data, name, every):
    free = ~load_map(data / "maps" / name).blocked
    scenarios = np.loadtxt(data / "maps" / f"{name}.scen", skiprows=1, usecols=range(4, 9))
    for *ends, length in scenarios[::every]:
        start_x, start_y, goal_x, goal_y = map(int, ends)
        assert shortest_path(free, (start_y, start_x), (goal_y, goal_x)).length == pytest.approx(length, abs=1e-5)


@given(st.integers(0, 10**6))
def test_each_method_keeps_its_promise(seed):
    rng = np.random.default_rng(seed)
    free = rng.random(rng.integers(1, 16, size=2)) > 0.25
    start, goal = tuple(rng.integers(free.shape)), tuple(rng.integers(free.shape))
    free[start] = free[goal] = True
    edges, padded = np.zeros(free.shape * 2), np.pad(free, (0, 1))
    for row, col in np.argwhere(free):
        for down, right in STEPS:
            if padded[row + down, col + right] and padded[row + down, col] and padded[row, col + right]:
                edges[row, col, row + down, col + right] = np.hypot(down, right)
    first, last = (np.ravel_multi_index(cell, free.shape) for cell in (start, goal))
    length, moves = (dijkstra(edges.reshape(free.size, -1), indices=first, unweighted=each)[last] for each in (0, 1))
    for method in ("astar", "bfs", "dfs"):
        if np.isinf(length):
            with pytest.raises(Unreachable):
                shortest_path(free, start, goal, method)
            continue
        route = shortest_path(free, start, goal, method)
        steps = edges[(*route.cells[:-1].T, *route.cells[1:].T)]
        assert (tuple(route.cells[0]), tuple(route.cells[-1])) == (start, goal)
        assert steps.all() and route.length == pytest.approx(steps.sum())
        assert method != "astar" or route.length == pytest.approx(length)
        assert method != "bfs" or len(steps) == moves


def test_bad_ends_are_named():
    with pytest.raises(Unreachable, match=r"goal \(0, 1\) is a blocked cell"):
        shortest_path(np.eye(2), (0, 0), (0, 1))
    with pytest.raises(InputError, match=r"start \(-1, 0\) is off the grid"):
        shortest_path(np.eye(2), (-1, 0), (0, 0))
    with pytest.raises(InputError, match="choose from astar"):
        shortest_path(np.eye(2), (0, 0), (0, 0), "best")
