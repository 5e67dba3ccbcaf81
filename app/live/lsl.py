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


@functools.cache
def library() -> Any:
    try:
        import pylsl  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except (ImportError, RuntimeError) as error:
        raise InputError("Lab Streaming Layer needs pylsl. Install gazearm with its extra: gazearm[lsl].") from error
    if not os.environ.get("LSLAPICFG"):
        pylsl.set_config_content(_THIS_MACHINE)
    return pylsl


def outlet(*description: Any) -> Any:
    """liblsl serves a stream on every interface, whatever it is told. Linux lets its sockets be tied to loopback."""
    pylsl = library()
    if sys.platform != "linux" or os.environ.get("LSLAPICFG"):
        return pylsl.StreamOutlet(pylsl.StreamInfo(*description))
    before = _sockets()
    made = pylsl.StreamOutlet(pylsl.StreamInfo(*description))
    for descriptor, _ in _sockets() - before:
        with contextlib.suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as theirs:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return made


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
