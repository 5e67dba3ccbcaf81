"""How `Plan`'s time grows with the map, on one thread. Run as `python benchmarks/mazes.py`."""

import numpy as np
from timing import timed

from gazearm.planning import Plan, neighbour_slip
from gazearm.planning.arm_planner import warm_up

SIDES = (64, 128, 256, 512)
SLIPS = {"45°": neighbour_slip(), "any way": 0.85 * neighbour_slip() + 0.15 / 8}


def spiral(side, width):
    """Square walls, one inside another, each with a door and a dam beside it."""
    blocked = np.zeros((side, side), bool)
    for edge in range(width, side // 2 - width, width + 1):
        ring = blocked[edge : side - edge, edge : side - edge]
        ring[[0, -1]] = ring[:, [0, -1]] = True
        blocked[edge, edge - width : edge] = True
        blocked[edge + 1 : edge + 1 + width, edge] = False
    return blocked


def serpentine(side, width):
    blocked = np.zeros((side, side), bool)
    blocked[width :: 2 * width + 2, :-width] = blocked[2 * width + 1 :: 2 * width + 2, width:] = True
    return blocked


def maze(side, width, loops=0.0):
    """A depth-first maze, with a share of its walls taken out."""
    rng, rooms = np.random.default_rng(0), side // (width + 1)
    walls, trail = np.ones((2 * rooms, 2 * rooms), bool), [(0, 0)]
    walls[0, 0] = False
    while trail:
        row, col = trail[-1]
        beside = ((row - 2, col), (row + 2, col), (row, col - 2), (row, col + 2))
        if ways := [way for way in beside if min(way) >= 0 and max(way) < 2 * rooms and walls[way]]:
            trail.append(way := ways[rng.integers(len(ways))])
            walls[way] = walls[(row + way[0]) // 2, (col + way[1]) // 2] = False
        else:
            trail.pop()
    walls &= rng.random(walls.shape) >= loops
    sizes = np.tile((width, 1), rooms)
    return walls.repeat(sizes, axis=0).repeat(sizes, axis=1)


def scattered(side, share):
    blocked = np.random.default_rng(1).random((side, side)) < share
    blocked[:4, :4] = False
    return blocked


MAPS = {
    "Spiral, 1 wide": lambda side: spiral(side, 1),
    "Spiral, 3 wide": lambda side: spiral(side, 3),
    "Spiral, 7 wide": lambda side: spiral(side, 7),
    "Spiral of four turns": lambda side: spiral(side, side // 10),
    "Serpentine, across": lambda side: serpentine(side, 3),
    "Serpentine, down": lambda side: serpentine(side, 3).T,
    "Maze, 1 wide": lambda side: maze(side, 1),
    "Maze, 7 wide": lambda side: maze(side, 7),
    "Maze with loops": lambda side: maze(side, 3, 0.1),
    "15% obstacles": lambda side: scattered(side, 0.15),
    "Empty": lambda side: scattered(side, 0),
}


def main():
    warm_up()
    print("| Map | Slip |", " | ".join(f"{side}², ms" for side in SIDES), "| Growth for 16x the cells |")
    print("|---" * (len(SIDES) + 3) + "|")
    for name, draw in MAPS.items():
        for slip, confusion in SLIPS.items():
            times = [timed(Plan, draw(side), (0, 0), confusion, repeats=3)[0] for side in SIDES]
            growth = ", ".join(f"{large / small:.0f}x" for small, large in zip(times, times[2:], strict=False))
            print(f"| {name} | {slip} |", " | ".join(f"{ms:.1f}" for ms in times), f"| {growth} |", flush=True)


if __name__ == "__main__":
    main()
