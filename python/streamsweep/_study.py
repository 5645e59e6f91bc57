"""Runs studies."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from . import _advice, _convert, _dask, _data, _native
from ._progress import listening
from ._tables import Reported, frame

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Reported):
    """The tables of a study, with the columns of its CSV files, and the paper's table as text."""

    table: pd.DataFrame
    ranks: pd.DataFrame
    curves: pd.DataFrame
    latex: str
    markdown: str
    warnings: list[str]
    report: str
    pairs: pd.DataFrame
    timing: pd.DataFrame
    bounds: pd.DataFrame | None

    def __repr__(self) -> str:
        return self.markdown


def _data_set(
    name: str, given: Any, options: _native.Experiment
) -> tuple[str, _native.Dataset, _native.Dataset | None]:
    if not isinstance(given, tuple | list) or len(given) not in (2, 4):
        raise ValueError(f"data[{name!r}] must be the data itself; give (X, y), or (X, y, X_test, y_test)")
    try:
        rows = _data.training(given[0], given[1], options)
        return str(name), rows.dataset, rows.held_out(given[2:]) if given[2:] else None
    except ValueError as error:
        raise ValueError(f"data[{name!r}]: {error}") from None


def study(
    path: str | PathLike[str],
    *,
    data: Mapping[str, Any] | None = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **options: Any,
) -> StudyResult:
    """Tunes each learner of a study file on each data set, and scores its best setting on other rounds.

    `data` maps names to `(X, y)` or `(X, y, X_test, y_test)`, in place of the file's data sets. Other keywords override
    the file's top-level options. With `out`, results are stored in that folder, and the study resumes there.
    """
    if client is not None:
        _dask.check(client)
    with _advice.noting(_advice.ONE_VALUE):
        common = _convert.set_options(_native.Experiment.of_study(path), options)
    given = None if data is None else [_data_set(name, own, common) for name, own in data.items()]
    texts = [(name, _convert.option_text(value)) for name, value in options.items() if value is not None]

    def remote(sweep: bytes, streams: int) -> list[bytes]:
        return _dask.run_shards(sweep, streams, client, options, lambda *_: None)

    said: list[str] = []
    with listening(said, quiet) as listen, _advice.noting(_advice.ONE_VALUE):
        found = _native.study(path, texts, given, listen, None if client is None else remote)
    for warning in [] if quiet else said:
        _advice.warn(warning, depth=1)
    tables = {name: frame(found[name]) for name in ("table", "ranks", "curves", "pairs", "timing")}
    bounds = frame(found["bounds"]) if "bounds" in found else None
    return StudyResult(
        **tables, bounds=bounds, latex=found["latex"], markdown=found["markdown"], warnings=said, report=found["html"]
    )
