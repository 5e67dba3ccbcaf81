"""From what the operator teaches at set-up to a scene's heights and bounds."""

from gazearm.control.scene import Bounds, Heights
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.hardware.linkage import reachable

# While the table's height is being found, only the arm's own reach limits how low it goes.
UNTAUGHT = Heights(floor_z_mm=-120, pick_z_mm=-118, carry_z_mm=-8.5)
_CARRY_GAP_MM = 20.0
_LEAST_WIDTH_MM = 60.0


def taught_heights(floor_z_mm: float, pick_z_mm: float, carry_z_mm: float | None) -> Heights:
    """Unless it is taught, the carrying height lifts one object clear over another."""
    if pick_z_mm < floor_z_mm + 2:
        raise InputError(
            "The object's top must be above the table. Raise the tool, put an object under it, and try again."
        )
    usual_z_mm = 2 * pick_z_mm - floor_z_mm + _CARRY_GAP_MM
    heights = {
        "floor_z_mm": floor_z_mm,
        "pick_z_mm": pick_z_mm,
        "carry_z_mm": usual_z_mm if carry_z_mm is None else carry_z_mm,
    }
    return validated(Heights, {name: round(z_mm, 1) for name, z_mm in heights.items()}, "Heights")


def reachable_bounds(heights: Heights, x_bias_mm: float) -> Bounds:
    """The usual bounds, drawn in to what this arm reaches at every height from picking to carrying."""
    usual = Bounds()
    levels_mm = [heights.pick_z_mm + (heights.carry_z_mm - heights.pick_z_mm) * step / 8 for step in range(9)]
    radii_mm = [
        radius_mm
        for radius_mm in range(round(usual.inner_mm), round(usual.outer_mm) + 1)
        if all(reachable(radius_mm, 0, z_mm, x_bias_mm) for z_mm in levels_mm)
    ]
    if len(radii_mm) < _LEAST_WIDTH_MM:
        raise InputError(
            "The arm can hardly reach the table at these heights. Stand it on the table itself, or use lower objects."
        )
    return Bounds(inner_mm=radii_mm[0], outer_mm=radii_mm[-1])
