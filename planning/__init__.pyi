from .arm_planner import Plan as Plan
from .directions import STEPS as STEPS
from .directions import WAIT as WAIT
from .directions import neighbour_slip as neighbour_slip
from .directions import right_angle_slip as right_angle_slip
from .errors import NotConverged as NotConverged
from .errors import Unreachable as Unreachable
