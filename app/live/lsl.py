"""Lab Streaming Layer, kept on this machine unless LSLAPICFG names the user's own configuration."""

import contextlib
import functools
import os
import socket
import sys
import time
from pathlib import Path
from typing import Any

from gazearm.errors import InputError

# Left to itself, liblsl looks for peers by multicast and broadcast.
_THIS_MACHINE = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -3
"""
_NEEDS_THE_NETWORK = (
    "On this system, Lab Streaming Layer would offer the markers to every computer on your network. To allow that, set "
    "LSLAPICFG to the path of your own lsl_api.cfg, which may be empty. Otherwise, leave out --markers."
)


def _is_the_user_s_own() -> bool:
    """Whether the user has asked for their own configuration. Without its file, liblsl would use the whole network."""
    path = os.environ.get("LSLAPICFG")
    if path and not (Path(path).is_file() and os.access(path, os.R_OK)):
        raise InputError(f"LSLAPICFG names {path}, which is not a file that can be read. Correct it, or unset it.")
    return bool(path)


@functools.cache
def library() -> Any:
    try:
        import pylsl  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except (ImportError, RuntimeError) as error:
        raise InputError("Lab Streaming Layer needs pylsl. Install gazearm with its extra: gazearm[lsl].") from error
    if not _is_the_user_s_own():
        pylsl.set_config_content(_THIS_MACHINE)
    return pylsl


def outlet(*description: Any) -> Any:
    """liblsl serves a stream on every interface, whatever it is told. Linux lets its sockets be tied to loopback."""
    if _is_the_user_s_own():
        return _open_outlet(description)
    if sys.platform != "linux":
        raise InputError(_NEEDS_THE_NETWORK)
    before, made = _sockets(), _open_outlet(description)
    try:
        for descriptor, _ in _sockets() - before:
            _tie_to_loopback(descriptor)
    except OSError as error:  # before Linux 5.7, only root may
        del made
        raise InputError(_NEEDS_THE_NETWORK) from error
    return made


def _open_outlet(description: tuple[Any, ...]) -> Any:
    return library().StreamOutlet(library().StreamInfo(*description))


def _tie_to_loopback(descriptor: int) -> None:
    try:
        theirs = socket.socket(fileno=os.dup(descriptor))
    except OSError:  # it has been closed meanwhile
        return
    with theirs:
        if sys.platform == "linux" and theirs.family in (socket.AF_INET, socket.AF_INET6):
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


def _sockets() -> set[tuple[int, Path]]:
    found = set()
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(OSError):  # it has been closed meanwhile
            if link.is_socket():
                found.add((int(link.name), link.readlink()))
    return found


def clock_lead_s() -> float:
    """How far LSL's clock is ahead of `time.perf_counter`, from the quickest of a few readings."""
    readings = [(time.perf_counter(), library().local_clock(), time.perf_counter()) for _ in range(3)]
    before, theirs, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return float(theirs - (before + after) / 2)
