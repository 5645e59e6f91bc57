"""Sweeps of online learners in lockstep, on SIMD CPUs and GPUs, with the same bits on both."""

from importlib.metadata import version

from ._advice import SweepWarning
from ._estimators import OnlineClassifier, OnlineRegressor
from ._live import LiveSweep
from ._model import Model
from ._result import Result
from ._search import SweepSearch
from ._study import StudyResult, study
from ._sweep import load, run, sweep

__all__ = [
    "LiveSweep",
    "Model",
    "OnlineClassifier",
    "OnlineRegressor",
    "Result",
    "StudyResult",
    "SweepSearch",
    "SweepWarning",
    "load",
    "run",
    "study",
    "sweep",
]
__version__ = version("streamsweep")
