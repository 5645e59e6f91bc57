"""Runs sweeps."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _advice, _convert, _dask, _labels, _native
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

    A keyword is a parameter, with a value, a list, or a range such as "log:0.01:1:9"; or an option of the command
    line, such as `permutations`, `scale`, `folds`, `bounds`, `backend` or `out`. `test` is a held-out `(X, y)`.
    `groups` makes consecutive rows of one group the candidates of one example; `test` then has groups too.
    `sample_weight` has one weight for each row, and `class_weight` is "balanced" or a dict by label.
    """
    if "sample_weight" in _convert.formula_names(keywords):
        keywords["sample_weight"], sample_weight = sample_weight, None
    if groups is not None:
        keywords["candidates"] = True
    labels = _labels.Labels(y)
    data = _convert.dataset(X, labels.spelt, groups, sample_weight)
    layout = Layout.of_rows(X)
    if keywords.get("costs") is not None:
        keywords["costs"] = _labels.cost_matrix(keywords["costs"], labels.in_order())
    tested = None if test is None else held_out(test, layout)
    with _advice.noting(_advice.ONE_VALUE | {"NoGroups": "Here, pass groups=."}):
        prepared = _native.Sweep(_convert.experiment(algorithm, keywords), data, tested)

    def layout_of(model: _native.Model) -> Layout:
        return replace(layout, labels=labels.originals(model.labels()))

    said = labels.warnings + _advice.about_arrays(keywords) + _advice.about_groups(groups)
    return _execute(prepared, client, quiet, keywords, said, layout_of)


def held_out(test: Any, layout: Layout) -> _native.Dataset:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise ValueError("`test` must be the held-out data itself; give (X, y), or (X, y, groups)")
    try:
        return _convert.dataset(layout.align(test[0]), _labels.spell(test[1]), *test[2:])
    except ValueError as error:
        raise ValueError(f"`test`: {error}") from None


def run(
    experiment: str | PathLike[str],
    *,
    data: str | PathLike[str] | None = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Runs an experiment file. `data` replaces its data file, and other keywords override its options."""
    if not isinstance(data, str | PathLike | None):
        raise ValueError("`data` must be the path of a file; for data in memory use streamsweep.sweep")
    with _advice.noting(_advice.ONE_VALUE):
        read = _convert.set_options(_native.Experiment(experiment), {"path": data, **options})
    prepared = _native.Sweep(read, None, None)
    return _execute(prepared, client, quiet, options, [], Layout.of_model)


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
