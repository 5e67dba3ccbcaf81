"""Finding and opening the arm's serial port."""

import errno
from contextlib import closing
from dataclasses import dataclass

import serial
from serial.tools import list_ports

from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import LinkError, LinkTimeout, PortUnavailable
from gazearm.hardware.dobot.link import READ_SLICE_S, Link

BRIDGES = {(0x10C4, 0xEA60): "CP210x", (0x1A86, 0x7523): "CH340", (0x1A86, 0x55D4): "CH9102"}
_WRITE_TIMEOUT_S = 0.5
_GREETING_S = 2.0  # the first request after opening is often lost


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


def open_port(name: str) -> serial.Serial:
    port = serial.Serial(baudrate=p.BAUD, timeout=READ_SLICE_S, write_timeout=_WRITE_TIMEOUT_S, exclusive=True)
    port.dtr = port.rts = False  # raising both can drop the controller into its bootloader
    port.port = name
    try:
        port.open()
    except (OSError, ValueError) as error:
        raise PortUnavailable(_why_unavailable(name, error)) from error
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


def greet(link: Link) -> str:
    """The firmware's version. Only reads, so it is harmless to whatever is on the port."""
    patience_s, link.patience_s = link.patience_s, _GREETING_S
    try:
        return ".".join(map(str, link.request(p.VERSION)[:3]))
    except LinkTimeout as error:
        raise LinkTimeout(
            f"No Dobot answers on {link.name}. Switch the arm on and wait for its green light; if it is on, "
            "press its Reset key, and check that it has Dobot's firmware and not the 3D printing one."
        ) from error
    finally:
        link.patience_s = patience_s


def probe(name: str) -> str:
    """The firmware version of the arm on this port. Raises a LinkError that says why if there is none."""
    with closing(Link(open_port(name), RealClock())) as link:
        return greet(link)


def find_arm() -> str:
    """The one port on which a Dobot answers."""
    arms, faults = [], []
    for port in serial_ports():
        if port.bridge:
            try:
                probe(port.name)
                arms.append(port.name)
            except LinkError as error:
                faults.append(str(error))
    if len(arms) > 1:
        raise PortUnavailable(f"Dobots answer on {' and '.join(arms)}. Name the port of the one that you mean.")
    if not arms:
        raise PortUnavailable(
            " ".join(faults) or "No Dobot is plugged in. Connect its USB cable; 'gazearm arm ports' lists what is seen."
        )
    return arms[0]
