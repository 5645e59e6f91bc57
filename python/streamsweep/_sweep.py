"""Runs sweeps."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _advice, _convert, _dask, _data, _labels, _native
from ._layout import Layout
from ._progress import listening
from ._result import LayoutOf, Result

if TYPE_CHECKING:
    from distributed import Client


def sweep(
    X: Any,
    y: Any,
    algorithm: str,
    *,
    test: tuple[Any, ...] | None = None,
    groups: Any = None,
    sample_weight: Any = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **keywords: Any,
) -> Result:
    """Sweeps one algorithm's parameters over an array, a sparse matrix or a data frame.

    A frame may come from pandas, polars or Arrow, and may have text columns. `y` may name one of its columns.
    A keyword is a parameter, with a value, a list, or a range such as "log:0.01:1:9"; or an option of the command
    line, such as `permutations`, `scale`, `folds`, `bounds`, `backend` or `out`. `test` is a held-out `(X, y)`.
    `groups` makes consecutive rows of one group the candidates of one example; `test` then has groups too.
    `sample_weight` has one weight for each row, and `class_weight` is "balanced" or a dict by label.
    """
    if groups is not None:
        keywords["candidates"] = True
    with _advice.noting(_advice.ONE_VALUE | {"NoGroups": "Here, pass groups=."}):
        costs = keywords.pop("costs", None)
        experiment = _convert.experiment(algorithm, keywords)
        data = _data.training(X, y, experiment, groups, sample_weight)
        if costs is not None:
            _convert.set_options(experiment, {"costs": _labels.cost_matrix(costs, data.labels.in_order())})
        prepared = _native.Sweep(experiment, data.dataset, None if test is None else data.held_out(test))
    said = data.labels.warnings + _advice.about_arrays(keywords, data.is_table) + _advice.about_groups(groups)
    return _execute(prepared, client, quiet, keywords, said, data.layout_of)


def run(
    experiment: str | PathLike[str],
    *,
    data: str | PathLike[str] | tuple[Any, Any] | None = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Runs an experiment file. `data`, a path or `(X, y)`, replaces the file's data. Keywords override its options."""
    is_path = isinstance(data, str | PathLike | None)
    with _advice.noting(_advice.ONE_VALUE):
        read = _convert.set_options(_native.Experiment(experiment), {"path": data if is_path else None, **options})
    if is_path:
        return _execute(_native.Sweep(read, None, None), client, quiet, options, [], Layout.of_model)
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError("`data` must be the path of a file, or the data itself as (X, y)")
    read.forget_file()
    given = _data.training(data[0], data[1], read)
    prepared = _native.Sweep(read, given.dataset, None)
    return _execute(prepared, client, quiet, options, given.labels.warnings, given.layout_of)


def load(folder: str | PathLike[str]) -> Result:
    """The result of a finished run, from its folder."""
    exported, place = _native.load(folder), Path(folder).absolute()

    def prepare() -> _native.Sweep:
        if "path" not in tomllib.loads(exported["experiment"])["data"]:
            raise ValueError("a folder does not hold the arrays that it was run on; sweep them again with reuse=")
        return _native.Sweep.stored(place)

    return Result._of(exported, exported["warnings"], Layout.of_model, prepare)


def _execute(
    prepared: _native.Sweep,
    client: "Client | None",
    quiet: bool,
    options: Mapping[str, Any],
    said: list[str],
    layout_of: LayoutOf,
) -> Result:
    said = said + _advice.about_shard(options) + prepared.warnings()
    with listening(said, quiet) as listen:
        parts = None
        if client is not None:
            parts = _dask.run_shards(prepared.pack(), prepared.streams(), client, options, listen)
        exported = prepared.run(listen, parts)
    for warning in [] if quiet else said:
        _advice.warn(warning, depth=2)
    return Result._of(exported, said, layout_of, lambda: prepared)
