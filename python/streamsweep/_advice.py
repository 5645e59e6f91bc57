"""Warnings, and Python-specific advice that is added to the library's errors."""

import difflib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from . import _convert

SCIKIT_LEARNS_NAMES = {"cv": "folds", "random_state": "seed", "n_jobs": "threads", "max_iter": "epochs"}
FILE_OPTIONS = ("path", "source", "format", "header", "label")
ONE_VALUE = {"ListForOne": "An option takes one value. Only a learner's parameters are swept."}


class SweepWarning(UserWarning):
    """A sign that results may mislead, with advice."""


def warn(message: str, depth: int) -> None:
    """`depth` counts the package's own frames above this one."""
    warnings.warn(message, SweepWarning, stacklevel=depth + 2)


@contextmanager
def noting(notes: Mapping[str, str]) -> Iterator[None]:
    """Adds a note to a library error, chosen from `notes` by the error's kind."""
    try:
        yield
    except ValueError as error:
        kind, name = getattr(error, "kind", ""), getattr(error, "option", "")
        if kind in notes:
            error.add_note(notes[kind])
        if kind == "UnknownName":
            near = difflib.get_close_matches(name, _convert.OPTIONS, cutoff=0.75)
            if option := SCIKIT_LEARNS_NAMES.get(name, next(iter(near), None)):
                error.add_note(f"Did you mean the option `{option}`?")
        raise


def about_arrays(keywords: Mapping[str, Any]) -> list[str]:
    """Warnings about options that have no effect on data that is already in memory."""
    given = [name for name in FILE_OPTIONS if keywords.get(name) is not None and np.size(keywords[name])]
    return [f"`{name}` is for data files, and has no effect on X and y; prepare them yourself" for name in given]


def about_candidates(candidates: Any) -> list[str]:
    codes = [] if candidates is None else pd.factorize(np.asarray(candidates))[0]
    # Codes are numbered by first appearance, so they decrease only where an earlier group reappears.
    returns = np.flatnonzero(np.diff(codes) < 0) + 1
    return [f"row {row}: its example came earlier too, but starts anew; sort by `candidates`" for row in returns[:1]]


def about_shard(options: Mapping[str, Any]) -> list[str]:
    if options.get("shard") is None or options.get("out") is not None:
        return []
    return ["a shard gives only `streams`; pass out= to keep it for a merge, or use a Dask client"]
