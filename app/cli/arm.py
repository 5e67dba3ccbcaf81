"""`gazearm arm`: find, check, home or simulate a Dobot Magician."""

import contextlib
import json
import platform
import time
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazearm.ending import Ending

if TYPE_CHECKING:
    from gazearm.hardware.dobot.diagnosis import Finding
    from gazearm.hardware.dobot.driver import Dobot

app = typer.Typer(help="Find, check, home or simulate a Dobot Magician.", no_args_is_help=True)

ArmOption = Annotated[
    str, typer.Option("--arm", "--port", metavar="auto|sim|PORT", help="A port's name; sim rehearses with no arm.")
]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Everyone is clear of the arm: do not ask.")]

CHECK_FORMAT_VERSION = 1
_HOMING_WARNING = (
    "Homing swings the arm through one whole side of its reach, to its end stop, for 15 to 30 s.\n"
    "Keep a hand near the power switch: it may be the only way to stop it."
)


class AfterUnreachable(StrEnum):
    FREEZE = "freeze"
    CARRY_ON = "carry-on"


@app.command()
def ports() -> None:
    """List serial ports, and say which has a Dobot. Only reads, and only on the USB chips that Dobots use."""
    from gazearm.hardware.dobot.errors import LinkError
    from gazearm.hardware.dobot.ports import probe, serial_ports

    found = serial_ports()
    for port in found:
        verdict = f"not a Dobot's USB chip ({port.description})"
        if port.bridge:
            try:
                with Ending():
                    verdict = f"{port.bridge}: Dobot, firmware {probe(port.name)[1]}"
            except LinkError as error:
                verdict = f"{port.bridge}: {error}"
        typer.echo(f"{port.name:<14} {verdict}")
    if not any(port.bridge for port in found):
        typer.echo("No Dobot is plugged in. Connect its USB cable; Windows may need the CP210x or CH340 driver.")


@app.command()
def home(arm: ArmOption = "auto", yes: YesOption = False) -> None:
    """Home the arm, after asking whether everyone is clear."""
    with _connect(arm) as dobot:
        typer.echo(_HOMING_WARNING)
        if not (yes or typer.confirm("Is everyone and everything clear?")):
            typer.echo("Not homed. Nothing moved.")
            raise typer.Exit(1)
        typer.echo("Homing. Ctrl-C sends a stop.")
        dobot.home()
        pose = dobot.pose()
        typer.echo(f"Homed. The wrist is at {_place(pose[:3])}.")


@app.command()
def check(
    arm: ArmOption = "auto",
    out: Annotated[Path | None, typer.Option(help="The report. [default: arm-check-TIME.json]")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Make the small moves unasked, and skip homing.")] = False,
) -> None:
    """Test a new arm step by step, asking before it moves, and write a report to send us."""
    from gazearm.errors import GazearmError
    from gazearm.files import write_atomically
    from gazearm.hardware.dobot.diagnosis import TOPICS
    from gazearm.hardware.dobot.strokes import stopping_mm
    from gazearm.hardware.stopping import save_stopping_mm
    from gazearm.study.log.schema import refuse_to_replace_log

    path = out or Path(time.strftime("arm-check-%Y%m%d-%H%M%S.json"))
    refuse_to_replace_log(path)
    findings: dict[str, object] = {topic: {"summary": "not measured"} for topic in TOPICS}
    report = {"format_version": CHECK_FORMAT_VERSION, "system": platform.platform(), "findings": findings}

    def save() -> None:
        write_atomically(path, json.dumps(report, indent=2).encode() + b"\n")

    with _connect(arm) as dobot:
        report["simulated"] = arm.lower() == "sim"
        save()  # a bad path should fail before the arm moves
        worries, nuisances = [], []
        try:
            for finding in _guided_check(dobot, yes):
                topic, summary, values, worrying, uneven = finding
                findings[topic] = {"summary": summary, "values": values, "worrying": worrying, "uneven": uneven}
                typer.echo(f"{'!' if worrying else '~' if uneven else ' '} {TOPICS[topic]:<19} {summary}")
                worries += [TOPICS[topic].lower()] * worrying
                nuisances += [TOPICS[topic].lower()] * uneven
                if (measured_mm := stopping_mm(finding)) is not None and not report["simulated"]:
                    save_stopping_mm(measured_mm)
        except GazearmError as error:
            report["error"] = str(error)
            raise
        finally:
            dobot.stop()
            save()
            typer.echo(f"\nSaved {path}. Please send it to us: it holds no serial number and nothing personal.")
    if nuisances:
        typer.echo(f"This arm moves unevenly ({', '.join(nuisances)}). That makes it jerkier, but it is no danger.")
    if worries:
        typer.echo(f"This arm is not as the driver assumes: {', '.join(worries)}. Do not use it near a person yet.")
        raise typer.Exit(1)


def _guided_check(dobot: "Dobot", yes: bool) -> Iterator["Finding"]:
    from gazearm.hardware.dobot import diagnosis, strokes

    def agreed(explanation: str, question: str) -> bool:
        typer.echo(f"\n{explanation}")
        return typer.confirm(question)

    typer.echo(f"Checking the arm on {dobot.port_name}. This first part does not move it.")
    yield from diagnosis.without_motion(dobot)
    homing = f"{_HOMING_WARNING}\nThe test stops it once, after 2 s, and then homes in full."
    if not yes and agreed(homing, "Is everyone and everything clear, to home the arm?"):
        yield from diagnosis.with_homing(dobot)
    moves = (
        f"Next the arm makes level strokes of {strokes.STROKE_MM:g} mm at up to 100 mm/s, with sudden stops.\n"
        "Then it is given a target that it must refuse, which turns its light red for a moment. Ctrl-C stops it."
    )
    may_move = yes or agreed(moves, "Is the base clamped, with 100 mm clear all round the arm?")
    if may_move:
        yield from strokes.with_small_moves(dobot)
        yield from diagnosis.with_alarm(dobot)
    guiding = (
        f"To find the joint limits, hold the unlock key on the forearm, and for {diagnosis.GUIDING_S:g} s guide the\n"
        "arm gently to each end of each joint's travel, then back to the middle. The motors will not drive it."
    )
    if not yes and agreed(guiding, "Ready to guide it?"):
        yield from diagnosis.while_guided(dobot)


@app.command()
def simulate(
    start: Annotated[
        tuple[float, float, float] | None, typer.Option(metavar="X Y Z", help="The wrist, in mm. [default: home]")
    ] = None,
    faults: Annotated[float, typer.Option(min=0, max=1, help="The chance of each kind of damage to a reply.")] = 0.0,
    seed: Annotated[int, typer.Option(help="For the faults.")] = 0,
    after_unreachable: Annotated[
        AfterUnreachable, typer.Option(case_sensitive=False, help="What the queue does after an unreachable move.")
    ] = AfterUnreachable.FREEZE,
    latency_ms: Annotated[float, typer.Option(min=0, max=5000, help="Added to each reply; about 6 is real.")] = 0.0,
    seconds: Annotated[float | None, typer.Option(min=0, help="End after this long. [default: at Ctrl-C]")] = None,
) -> None:
    """Serve a simulated arm, and print a port that any Dobot program can open."""
    from gazearm.hardware.clock import RealClock
    from gazearm.sim.firmware.faults import Faults
    from gazearm.sim.firmware.firmware import Firmware
    from gazearm.sim.firmware.ports import PtyPort
    from gazearm.sim.firmware.quirks import Quirks

    clock = RealClock()
    freezes = after_unreachable is AfterUnreachable.FREEZE
    quirks = Quirks(after_unreachable="freeze" if freezes else "carry_on", latency_s=latency_ms / 1000)
    firmware = Firmware(clock, start, quirks=quirks)
    damage = Faults.of_every_kind(faults, seed) if faults else None
    with Ending(), PtyPort(firmware, damage) as port, contextlib.suppress(KeyboardInterrupt):
        typer.echo(port.name)  # alone on standard output, for scripts
        typer.echo("The simulated arm is on that port. Ctrl-C ends it.", err=True)
        began, shown = clock.now(), ""
        while seconds is None or clock.now() - began < seconds:
            codes = "".join(f", alarm 0x{code:02X}" for code in firmware.alarms if code)
            status = f"At rest at {_place(firmware.tip)}, pump {'on' if firmware.pump_on else 'off'}{codes}"
            if status != shown and not firmware.moving:
                typer.echo(shown := status, err=True)
            clock.sleep(0.1)


@contextlib.contextmanager
def _connect(arm: str) -> Iterator["Dobot"]:
    from gazearm.hardware.dobot.driver import Dobot
    from gazearm.sim.clock import VirtualClock
    from gazearm.sim.firmware.firmware import Firmware
    from gazearm.sim.firmware.ports import MemoryPort

    clock = VirtualClock()
    with Ending() as ending, Dobot(MemoryPort(Firmware(clock)), clock) if arm.lower() == "sim" else Dobot(arm) as dobot:
        ending.stop_first(dobot.stop)
        yield dobot


def _place(point: tuple[float, ...]) -> str:
    return "x {:.1f}, y {:.1f}, z {:.1f} mm".format(*(round(value, 1) + 0.0 for value in point))  # no "-0.0"
