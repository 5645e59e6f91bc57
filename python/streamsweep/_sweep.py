"""Runs sweeps."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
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
    algorithm: str | None = None,
    *,
    test: tuple[Any, ...] | None = None,
    groups: Any = None,
    candidates: Any = None,
    sample_weight: Any = None,
    test_weight: Any = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **keywords: Any,
) -> Result:
    """Sweeps one algorithm's parameters over an array, a sparse matrix or a data frame.

    With no `algorithm`, it chooses the learners and the scaling, and refines their grids.
    A frame may come from pandas, polars or Arrow, and may have text columns. `y` may name one of its columns.
    A keyword is a parameter, with a value, a list, or a range such as "log:0.01:1:9"; or an option of the command
    line, such as `permutations`, `scale`, `folds`, `bounds`, `backend` or `out`. `test` is a held-out `(X, y)`.
    The rows of each of the `groups` stay in one fold. `candidates` names the example that each row is a candidate of,
    and `test` then has a third part like it. `sample_weight` and `test_weight` have one weight for each row, and
    `class_weight` is "balanced" or a dict by label.
    """
    if groups is not None and not (keywords.get("folds") or keywords.get("holdout")):
        raise ValueError(
            "`groups` keeps rows in one fold, so it needs `folds`; for an example's rows, pass candidates="
        )
    if isinstance(groups, str):
        keywords["group"], groups = groups, None
    if candidates is not None:
        keywords["candidates"] = candidates is not False
        candidates = None if isinstance(candidates, bool) else candidates
    with _advice.noting(_advice.ONE_VALUE | {"NoGroups": "Here, `candidates` and `groups` have a value for each row."}):
        costs = keywords.pop("costs", None)
        experiment = _convert.experiment(algorithm, keywords)
        data = _data.training(X, y, experiment, candidates, sample_weight, groups)
        if costs is not None:
            _convert.set_options(experiment, {"costs": _labels.cost_matrix(costs, data.labels.in_order())})
        prepared = _native.Sweep(experiment, data.dataset, None if test is None else data.held_out(test, test_weight))
    said = data.labels.warnings + _advice.about_arrays(keywords) + _advice.about_candidates(candidates)
    return _execute(prepared, client, quiet, keywords, said, data.layout_of, data.notes)


def run(
    experiment: str | PathLike[str],
    *,
    data: str | PathLike[str] | list[str | PathLike[str]] | tuple[Any, Any] | None = None,
    client: "Client | None" = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Runs an experiment file. `data`, paths or `(X, y)`, replaces the file's data. Keywords override its options."""
    is_path = all(
        isinstance(own, str | PathLike | None) for own in (data if isinstance(data, list | tuple) else [data])
    )
    with _advice.noting(_advice.ONE_VALUE):
        read = _convert.set_options(_native.Experiment(experiment), {"path": data if is_path else None, **options})
    if is_path:
        return _execute(_native.Sweep(read, None, None), client, quiet, options, [], Layout.of_model)
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError("`data` must be the path of a file, or the data itself as (X, y)")
    read.forget_file()
    given = _data.training(data[0], data[1], read)
    prepared = _native.Sweep(read, given.dataset, None)
    return _execute(prepared, client, quiet, options, given.labels.warnings, given.layout_of, given.notes)


def load(folder: str | PathLike[str]) -> Result:
    """The result of a finished run, from its folder."""
    exported, place = _native.load(folder), Path(folder).absolute()
    loaded = (manifest := place / "manifest.json").read_bytes()

    def go_on(setting: int, columns: int | None) -> _native.Online:
        # The winner's state may be large, so it is read only now.
        if not manifest.exists() or manifest.read_bytes() != loaded:
            raise ValueError(f"{place} has changed since it was loaded; load it again")
        if (stored := _native.stored_winner(place, columns)) is not None:
            return stored
        if "path" not in tomllib.loads(exported["experiment"])["data"]:
            raise ValueError("a folder does not hold the arrays that it was run on; sweep them again with reuse=")
        return _native.Sweep.stored(place).go_on(setting, columns)

    return Result._of(exported, exported["warnings"], Layout.of_model, go_on)


def _execute(
    prepared: _native.Sweep,
    client: "Client | None",
    quiet: bool,
    options: Mapping[str, Any],
    said: list[str],
    layout_of: LayoutOf,
    notes: Sequence[str] = (),
) -> Result:
    said = said + _advice.about_shard(options) + prepared.warnings()
    with listening(said, quiet) as listen:
        remote = functools.partial(_dask.run_shards, client=client, options=options, listen=listen)
        exported, finished = prepared.run(listen, None if client is None else remote)
    for warning in [] if quiet else said:
        _advice.warn(warning, depth=2)
    exported["notes"] += notes
    return Result._of(exported, said, layout_of, finished.go_on)
