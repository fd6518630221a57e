"""Errors × models in one process, for any kind of data."""

from boldproof.sweeping.models import Model
from boldproof.sweeping.runner import sweep
from boldproof.sweeping.table import print_results, summarise

__all__ = ["Model", "print_results", "summarise", "sweep"]
