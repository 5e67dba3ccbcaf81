"""`gazearm` alone: open the home page, and stay until nobody needs it."""

import contextlib
import os
import re
import threading
import time
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException

from gazearm.ending import Ending
from gazearm.files import data_folder
from gazearm.home.host import Host, Say
from gazearm.home.jobs import Jobs
from gazearm.home.server import HomeServer
from gazearm.web.loopback import open_in_browser

UNATTENDED_S = 600.0  # a launcher leaves no terminal in which to end it, and the cameras must not stay on
_ADDRESS_FILE = "home-page-address.txt"


def run_home(port: int, browser: bool, no_table_camera: bool, say: Say) -> None:
    def show(address: str) -> None:
        say(f"Home page: {address}")
        if browser and not open_in_browser(address):
            say("No browser could be opened. Copy the address above into one on this machine.")

    if address := _already_running():  # and perhaps holding the arm, after its page was closed
        say("gazearm is already running. To start it with other options, press Quit on its home page first.")
        show(address)
        return
    host = Host()
    server = HomeServer(host, Jobs(host, no_table_camera), port)
    host.address = server.address()
    with (
        contextlib.suppress(KeyboardInterrupt, SystemExit),
        Ending(),
        contextlib.closing(server),
        _posted(host.address),
    ):
        server.start()
        show(host.address)
        say("Quit on that page, or Ctrl+C here, stops the arm and ends the program.")
        threading.Thread(target=_attend, args=(host, server), name="attendant", daemon=True).start()
        host.run()


@contextlib.contextmanager
def _posted(address: str) -> Iterator[None]:
    """It holds the token, so only its owner may read it. If it cannot be written, the doctor says why."""
    path = data_folder() / _ADDRESS_FILE
    with contextlib.ExitStack() as removing:
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                file.write(address)
            removing.callback(path.unlink, missing_ok=True)
        yield


def _already_running() -> str | None:
    with contextlib.suppress(OSError, HTTPException, ValueError):
        address = (data_folder() / _ADDRESS_FILE).read_text()
        if found := re.fullmatch(r"http://127\.0\.0\.1:(\d+)(/\?token=[\w-]+)", address):
            with contextlib.closing(HTTPConnection("127.0.0.1", int(found[1]), timeout=3)) as connection:
                connection.request("GET", found[2])
                return address if b"gazearm: home" in connection.getresponse().read(1000) else None
    return None


def _attend(host: Host, server: HomeServer) -> None:
    while server.heard_t is None:  # the checks would slow the page's first showing
        time.sleep(0.05)
    if not (host.open or host.doing):
        host.check()
    needed_t = time.monotonic()
    while time.monotonic() < max(needed_t, server.heard_t) + UNATTENDED_S:
        time.sleep(UNATTENDED_S / 100)
        if host.doing or ((opened := host.open) and opened.session.snapshot.has_pages):
            needed_t = time.monotonic()
    host.quit()
