"""Sweeps of online learners in lockstep, on SIMD CPUs and GPUs, with the same bits on both."""

from importlib.metadata import version

from ._advice import SweepWarning
from ._estimators import OnlineClassifier, OnlineRegressor
from ._model import Model
from ._result import Result
from ._search import SweepSearch
from ._sweep import run, sweep

__all__ = ["Model", "OnlineClassifier", "OnlineRegressor", "Result", "SweepSearch", "SweepWarning", "run", "sweep"]
__version__ = version("streamsweep")
