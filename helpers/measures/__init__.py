"""`Measure`, the built-in measures, and the registry of their names."""

from .measure import Measure
from .registry import get_measure, list_measures, register_measure

__all__ = ["Measure", "get_measure", "list_measures", "register_measure"]
