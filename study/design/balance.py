"""Counterbalancing: the orders of conditions, and of listed targets."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def latin_square(count: int) -> list[list[int]]:
    """Williams's design: each item is in each place, and follows each other item, equally often."""
    first = [(index + 1) // 2 if index % 2 else -index // 2 % count for index in range(count)]
    rows = [[(item + shift) % count for item in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def least_used_order(items: Sequence[Item], used: Sequence[Sequence[Item]], rng: random.Random) -> list[Item]:
    """The row of a Latin square that best evens out which items have come in which place, and then which rows."""
    in_place = Counter(cell for order in used for cell in enumerate(order))
    whole = Counter(map(tuple, used))
    rows = [[items[index] for index in row] for row in latin_square(len(items))]
    rng.shuffle(rows)
    return min(rows, key=lambda row: (sum(in_place[cell] for cell in enumerate(row)), whole[tuple(row)]))
