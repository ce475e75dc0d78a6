"""U-values of walls from heat-flux logs."""

from heatprint.walls.job import run
from heatprint.walls.request import Request
from heatprint.walls.result import UValueResult

__all__ = ["Request", "UValueResult", "run"]
