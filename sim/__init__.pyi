from .rig import Rig as Rig
