"""The session's connection to the arm. A fault drops it; only the operator brings it back."""

from collections.abc import Iterable

from gazearm.control.actuate import actuate
from gazearm.control.messages import Command
from gazearm.hardware.arm import ArmState
from gazearm.hardware.dobot.driver import Dobot
from gazearm.hardware.dobot.errors import DobotError, LinkError
from gazearm.live.chores import Chores
from gazearm.live.inputs.bench import Bench


class ArmLink:
    """It belongs to the loop, but for `stop`. With `as_real`, a simulated arm is held to a real one's rules."""

    def __init__(self, bench: Bench, as_real: bool = False) -> None:
        self.bench = bench
        self.is_real = as_real or bench.is_real
        self.name = bench.port
        self.dobot: Dobot | None = None
        self._fault: str | None = None

    def connect(self) -> Dobot:
        """Before the loop starts. It never moves the arm, and a real one must be homed afterwards."""
        self.dobot, self.name = self.bench.open_arm(not self.is_real)
        return self.dobot

    async def reconnect(self, chores: Chores) -> None:
        """The same from the loop, if the link is down."""
        if self.dobot is None:
            self.dobot, self.name = await chores.do(self.bench.open_arm, not self.is_real)

    def take_fault(self) -> str | None:
        fault, self._fault = self._fault, None
        return fault

    def poll(self) -> ArmState | None:
        try:
            return self.dobot.state() if self.dobot else None
        except DobotError as error:
            self._failed(error)
            return None

    def send(self, commands: Iterable[Command], armed: bool) -> None:
        try:
            if self.dobot:
                actuate(self.dobot, commands)
                if armed:
                    self.dobot.get_ready()
        except DobotError as error:
            self._failed(error)

    def stop(self) -> None:
        """From any thread."""
        if dobot := self.dobot:
            dobot.stop()

    def close(self) -> None:
        dobot, self.dobot = self.dobot, None
        if dobot:
            dobot.close()

    def _failed(self, error: DobotError) -> None:
        self._fault = str(error)
        self.stop()
        if isinstance(error, LinkError):
            self.close()
