"""Slow work, kept off the loop.

A request is carried out by a coroutine that the loop advances between ticks. Its own lines therefore run on the loop
and may touch any state. Whatever is slow, it awaits: a chore gets frozen values, gives one back, and touches no state.
"""

import types
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@types.coroutine
def next_tick() -> Generator[None, None, None]:
    """Go on once the controller has had every order given so far."""
    yield


async def finished(chore: Future[Result]) -> Result:
    while not chore.done():
        await next_tick()
    return chore.result()


class Chores:
    def __init__(self) -> None:
        self._workers = ThreadPoolExecutor(3, "chores")
        self.disk = ThreadPoolExecutor(1, "disk")  # one thread, so that a file is read only after it was written

    def begin(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return self._workers.submit(work, *args, **kwargs)

    async def do(self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await finished(self.begin(work, *args, **kwargs))

    def close(self) -> None:
        """Whatever was to be saved is saved first."""
        self.disk.shutdown()
        self._workers.shutdown(cancel_futures=True)
