"""What each of the operator's requests does. All of this runs on the loop."""

from typing import TYPE_CHECKING

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.messages import Order
from gazearm.control.safety.states import State
from gazearm.control.scene.editing import with_object_toggled
from gazearm.errors import InputError
from gazearm.live import pictures, requests
from gazearm.live.chores import next_tick
from gazearm.live.keepsakes import OWN_PICTURE
from gazearm.live.requests import Request

if TYPE_CHECKING:
    from gazearm.live.loop import Session


async def carry_out(session: "Session", request: Request) -> None:
    """An InputError is the refusal that the operator is shown."""
    if refusal := session.activity.why_not(request):
        raise InputError(refusal)
    match request:
        case requests.Start():
            if refusal := why_not_start(session):
                raise InputError(refusal)
            await session.ask(Order("start"))
        case requests.BackToHomePage():
            session.calibrating.cancel()
            await come_to_rest(session)
            await session.activity.leave()
        case requests.SecondSwitch():
            session.order(Order("second_switch"))
        case requests.Clear():
            await session.arm.reconnect(session.chores)
            session.blank &= session.overruled
            session.order(Order("clear"))
        case requests.Home():
            session.order(Order("pause"))
            await session.ask(Order("home"))
        case requests.RetryPick():
            await session.ask(Order("retry_pick"))
        case requests.LetGo():
            await session.ask(Order("release"))
        case requests.TableIsClear():
            session.table.relearn()
        case requests.ToggleObject(at=(u, v)):
            await _toggle_object(session, u, v)
        case requests.TakeSeat(pseudonym=pseudonym):
            await session.seat.change_to(pseudonym.strip() or None)
        case requests.ChangeSettings(changes=changes):
            session.seat.choose(changes)
        case requests.ShowPicture(upload=upload):
            session.seat.keep(
                OWN_PICTURE, None if upload is None else await session.chores.do(pictures.own_picture, upload)
            )
        case requests.Calibrate(purpose=purpose, points=count, paced=paced):
            points = [CENTRE] if purpose == "recentre" else session.controller.layout.calibration_points(count)
            session.calibrating.begin(purpose, points, paced, session.seat.settings.eye, session.seat.aspect)
            session.order(Order("pause"))
        case requests.RedoPoint(index=index):
            session.calibrating.redo(index)
            session.order(Order("pause"))
        case requests.NextPoint():
            session.calibrating.advance()
        case requests.CancelCalibration():
            session.calibrating.cancel()
        case _:
            await session.activity.carry_out(request)


async def come_to_rest(session: "Session") -> None:
    """Before the table or its use is changed."""
    session.order(Order("pause"))
    await next_tick()
    if session.controller.setup.held is not None:
        raise InputError("The arm still holds something. Take hold of it, then press Let go.")


def needs_calibration(session: "Session") -> bool:
    return not (session.calibrator.ready or session.calibrator.lure or session.seat.settings.scans)


def why_not_start(session: "Session") -> str | None:
    if session.calibrating.under_way:
        return "Finish or cancel the calibration first."
    if needs_calibration(session):
        return "Calibrate first, or choose Play, which needs no calibration."
    return session.logbook.trouble or session.activity.why_not_start()


async def _toggle_object(session: "Session", u: float, v: float) -> None:
    controller = session.controller
    if not session.activity.objects_may_change:
        raise InputError("The objects cannot be changed here. Follow the panel above.")
    if controller.supervisor.state is State.RUNNING or controller.setup.held is not None:
        raise InputError("Objects can be marked only while the arm is paused and holds nothing.")
    scene = with_object_toggled(controller.setup.scene, controller.layout.overview.to_table(u, v))
    await session.chores.do(session.table.use, scene)
    session.arm.bench.lay_out(scene)
    session.order(Order("configure", scene=scene))
