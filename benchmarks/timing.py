"""Timing that other work on the machine disturbs little."""

import time


def timed(call, *arguments, repeats=1):
    """The least CPU time in ms, and the result."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        result = call(*arguments)
        times.append(1e3 * (time.process_time() - began))
    return min(times), result
