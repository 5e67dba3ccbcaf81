"""Where the bars of a chart go, with one for each visit. The page's template draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 200, 100
_MOST_LABELLED = 12
_WIDEST_BAR = 26


class Bar(NamedTuple):
    visit: int
    x: float
    width: float
    height: float
    label: str


class Chart(NamedTuple):
    top: float
    bars: list[Bar]


def bar_chart(values: Sequence[float | None]) -> Chart:
    most = max([1.0, *filter(None, values)])
    unit = 10 ** math.floor(math.log10(most))
    top = next(unit * times for times in (1, 2, 3, 4, 6, 8, 10) if unit * times >= most)
    pitch = WIDTH / len(values)
    width = min(0.78 * pitch, _WIDEST_BAR)
    return Chart(
        top,
        [
            Bar(
                index,
                round((index + 0.5) * pitch - width / 2, 2),
                round(width, 2),
                round(HEIGHT * value / top, 2),
                "" if len(values) > _MOST_LABELLED else f"{value:g}" if value < 10 else f"{value:.0f}",
            )
            for index, value in enumerate(values)
            if value is not None
        ],
    )
