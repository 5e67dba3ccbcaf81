from .dobot.driver import Dobot as Dobot
from .table.intruders import IntruderDetector as IntruderDetector
