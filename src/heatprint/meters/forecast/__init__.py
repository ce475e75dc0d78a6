"""What will tomorrow's load be?"""

from heatprint.meters.forecast.job import Request, run
from heatprint.meters.forecast.result import ForecastResult

__all__ = ["ForecastResult", "Request", "run"]
