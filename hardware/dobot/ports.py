"""Finding and opening the arm's serial port."""

import errno
import os
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass

import serial
from serial.tools import list_ports

from gazearm.hardware.clock import Clock, RealClock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import LinkError, LinkTimeout, PortUnavailable
from gazearm.hardware.dobot.link import READ_SLICE_S, Link, Port

BRIDGES = {(0x10C4, 0xEA60): "CP210x", (0x1A86, 0x7523): "CH340", (0x1A86, 0x55D4): "CH9102"}
_WRITE_TIMEOUT_S = 0.5
# The first request after opening is often lost. If nothing answers, opening may have reset the arm, which takes 5 s.
_GREETINGS_S = (2.0, 4.0)
_REOPEN_S = 0.6  # opening a port twice in quick succession has left an arm mute
_closed_at: dict[str | None, float] = {}


@dataclass(frozen=True)
class SerialPort:
    name: str
    description: str
    bridge: str | None
    """The USB chip, if it is one that Magicians use. Many other devices use them too."""


def serial_ports() -> list[SerialPort]:
    return [
        SerialPort(port.device, port.description, BRIDGES.get((port.vid or 0, port.pid or 0)))
        for port in sorted(list_ports.comports(), key=lambda port: port.device)
    ]


class _Serial(serial.Serial):
    def close(self) -> None:
        if self.is_open:
            _closed_at[self.port] = time.monotonic()
        super().close()


def open_port(name: str) -> serial.Serial:
    """With DTR and RTS low. RTS alone is the first step into the controller's bootloader, so that is never passed."""
    time.sleep(max(0.0, _closed_at.get(name, -_REOPEN_S) + _REOPEN_S - time.monotonic()))
    port = _Serial(baudrate=p.BAUD, timeout=READ_SLICE_S, write_timeout=_WRITE_TIMEOUT_S, exclusive=True)
    # Linux and macOS raise both lines on opening, and pyserial would lower DTR first.
    port.dtr, port.rts = sys.platform != "win32", False
    port.port = name
    try:
        port.open()
    except (OSError, ValueError) as error:
        raise PortUnavailable(_why_unavailable(name, error)) from error
    with suppress(OSError):  # a pseudo-terminal has no such line
        port.dtr = False
    return port


def _why_unavailable(name: str, error: Exception) -> str:
    # On Windows pyserial keeps only the text of the cause, and "access is denied" there means in use.
    code = getattr(error, "errno", None)
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO) or "FileNotFoundError" in str(error):
        return f"There is no port '{name}'. Plug in the arm's USB cable, and run 'gazearm arm ports' to see its name."
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{name} is in use. Close the program that has it (gazearm, DobotStudio, ModemManager or brltty)."
    if code in (errno.EACCES, errno.EPERM):
        return f"No permission to open {name}. On Linux, run 'sudo usermod -aG dialout $USER', then log in again."
    return f"'{name}' is not a usable serial port ({error}). Run 'gazearm arm ports' to see the choices."


def connect(port: str | os.PathLike[str] | Port, clock: Clock) -> tuple[Link, str]:
    """An open link to the arm on a port or on "auto", and its firmware's version. No port is opened twice.

    It only reads, so it is harmless to whatever is on the port. Raises a LinkError that says why if there is no arm.
    """
    if isinstance(port, str | os.PathLike):
        if os.fspath(port).lower() == "auto":
            return _find_arm(clock)
        port = open_port(os.fspath(port))
    link = Link(port, clock)
    if not (arms := _keep_only_arm([link])):
        raise LinkTimeout(_silence(link))
    return arms[0]


def probe(name: str) -> tuple[str, str]:
    """The port's name and the firmware's version, of the arm that `connect` finds."""
    link, version = connect(name, RealClock())
    with closing(link):
        return link.name, version


def _find_arm(clock: Clock) -> tuple[Link, str]:
    links, faults = [], []
    for port in serial_ports():
        if port.bridge:
            try:
                links.append(Link(open_port(port.name), clock))
            except PortUnavailable as error:
                faults.append(str(error))
    if not (arms := _keep_only_arm(links)):
        raise PortUnavailable(
            " ".join([*faults, *map(_silence, links)])
            or "No Dobot is plugged in. Connect its USB cable; 'gazearm arm ports' lists what is seen."
        )
    if len(arms) > 1:
        names = " and ".join(link.name for link, _ in arms)
        raise PortUnavailable(f"Dobots answer on {names}. Name the port of the one that you mean.")
    return arms[0]


def _keep_only_arm(links: list[Link]) -> list[tuple[Link, str]]:
    """The links on which a Dobot answers, with its version. All are closed, unless one alone answers."""
    kept = None
    try:
        for patience_s in _GREETINGS_S:
            if arms := [(link, version) for link in links if (version := _greet(link, patience_s))]:
                break
        kept = arms[0][0] if len(arms) == 1 else None
        return arms
    finally:
        for link in links:
            if link is not kept:
                link.close()


def _greet(link: Link, patience_s: float) -> str | None:
    usual_s, link.patience_s = link.patience_s, patience_s
    try:
        return ".".join(map(str, link.request(p.VERSION)[:3]))
    except LinkError:
        return None
    finally:
        link.patience_s = usual_s


def _silence(link: Link) -> str:
    return (
        f"No Dobot answers on {link.name}. Switch the arm on and wait for its green light; if it is on, "
        "press its Reset key, and check that it has Dobot's firmware and not the 3D printing one."
    )
