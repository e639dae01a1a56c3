"""Tell wattmark what a Python job is doing, or measure a part of one.

Outside `wattmark run` and `measure`, `phase` and `log` do nothing.
"""

from wattmark._marks import log, phase
from wattmark._measure import MeasureError, Result, measure

__all__ = ["MeasureError", "Result", "log", "measure", "phase"]
