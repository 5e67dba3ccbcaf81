"""Carrying out requests one at a time, so that none overtakes another and none outlives a stop."""

from collections import deque
from collections.abc import Callable, Coroutine

from gazearm.errors import GazearmError
from gazearm.live.mailbox import Answer, Letter
from gazearm.live.requests import Request

Job = Coroutine[None, None, None]


class Desk:
    def __init__(self, carry_out: Callable[[Request], Job], tell: Callable[[str], None]) -> None:
        self._carry_out = carry_out
        self._tell = tell
        self._waiting: deque[Letter] = deque()
        self._job: Job | None = None
        self._answers: list[tuple[Answer, str | None]] = []
        self.overruled = False  # a stop has come since the request whose lines are now running was posted

    def add(self, letter: Letter) -> None:
        self._waiting.append(letter)

    def work(self, stops: int) -> None:
        """Go as far as can be gone without waiting."""
        while self._waiting:
            letter, refusal = self._waiting[0], None
            if self._job is None:
                self._tell("")
                self._job = self._carry_out(letter.request)
            self.overruled = letter.stops_before != stops
            try:
                self._job.send(None)
                return
            except StopIteration:
                pass
            except GazearmError as error:
                self._tell(refusal := str(error))
            finally:
                self.overruled = False
            self._job = None
            self.done(self._waiting.popleft(), refusal)

    def done(self, letter: Letter, refusal: str | None = None) -> None:
        self._answers.append((letter.answer, refusal))

    def answer(self) -> None:
        """Once the snapshot is out, so that whoever hears an answer also sees its effect."""
        answers, self._answers = self._answers, []
        for answer, refusal in answers:
            answer.set_result(refusal)

    def close(self) -> None:
        if self._job:
            self._job.close()
        while self._waiting:
            self.done(self._waiting.popleft(), "The session has ended.")
        self.answer()
