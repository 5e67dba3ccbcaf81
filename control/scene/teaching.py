"""From what the operator teaches at set-up to a scene's heights and bounds."""

from pydantic import ValidationError

from gazearm.control.scene import Bounds, Heights
from gazearm.errors import InputError
from gazearm.hardware.linkage import reachable

# While the table's height is being found, only the arm's own reach limits how low it goes.
UNTAUGHT = Heights(floor_z_mm=-120, pick_z_mm=-118, carry_z_mm=-8.5)
_CARRY_GAP_MM = 20.0
_LEAST_WIDTH_MM = 60.0
_HARDLY_REACHES = (
    "The arm can hardly reach the table at these heights. Stand it on the table itself, or use lower objects."
)


def taught_heights(
    floor_z_mm: float, pick_z_mm: float, carry_z_mm: float | None, former: Heights | None = None
) -> Heights:
    """Unless it is taught, the carrying height lifts one object clear over another.

    If the `former` heights carried higher than that, for tall obstacles, these carry as far above the table.
    """
    if pick_z_mm < floor_z_mm + 2:
        raise InputError(
            "The object's top must be above the table. Raise the tool, put an object under it, and try again."
        )
    if carry_z_mm is None:
        carry_z_mm = _usual_carry_z_mm(floor_z_mm, pick_z_mm)
        if former and former.carry_z_mm > _usual_carry_z_mm(former.floor_z_mm, former.pick_z_mm) + 1:
            carry_z_mm = max(carry_z_mm, floor_z_mm + former.carry_z_mm - former.floor_z_mm)
    floor_z_mm, pick_z_mm, carry_z_mm = (round(z_mm, 1) for z_mm in (floor_z_mm, pick_z_mm, carry_z_mm))
    if carry_z_mm < 2 * pick_z_mm - floor_z_mm + 5:
        raise InputError("That is too low to carry one object over another. Raise the tool, and try again.")
    try:
        return Heights(floor_z_mm=floor_z_mm, pick_z_mm=pick_z_mm, carry_z_mm=carry_z_mm)
    except ValidationError as error:
        raise InputError(_HARDLY_REACHES) from error


def _usual_carry_z_mm(floor_z_mm: float, pick_z_mm: float) -> float:
    return 2 * pick_z_mm - floor_z_mm + _CARRY_GAP_MM


def reachable_bounds(heights: Heights, x_bias_mm: float, within: Bounds | None = None) -> Bounds:
    """The usual bounds, or `within`, drawn in to what this arm reaches at every height from picking to carrying."""
    within = within or Bounds()
    levels_mm = [heights.pick_z_mm + (heights.carry_z_mm - heights.pick_z_mm) * step / 8 for step in range(9)]
    radii_mm = [
        radius_mm
        for radius_mm in (within.inner_mm, *range(int(within.inner_mm) + 1, int(within.outer_mm) + 1), within.outer_mm)
        if all(reachable(radius_mm, 0, z_mm, x_bias_mm) for z_mm in levels_mm)
    ]
    if not radii_mm or radii_mm[-1] - radii_mm[0] < min(_LEAST_WIDTH_MM, within.outer_mm - within.inner_mm):
        raise InputError(_HARDLY_REACHES)
    return within.model_copy(update={"inner_mm": float(radii_mm[0]), "outer_mm": float(radii_mm[-1])})
