"""What a sweep found."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from . import _native
from ._layout import Layout
from ._model import Model

LayoutOf = Callable[[_native.Model], Layout]


def _column(name: str, raw: bytes, is_whole: bool, texts: list[tuple[int, str]]) -> Any:
    numbers = np.frombuffer(raw, np.float64)
    if not texts:
        return numbers.astype(np.int64 if is_whole else np.float64)
    cells = numbers.astype(object)
    for row, text in texts:
        cells[row] = text == "true" if name in ("holds", "vacuous") else text
    return pd.Series(cells).infer_objects()


@dataclass(frozen=True, eq=False)
class Result:
    """The tables of a sweep, with the columns of its CSV files, its best model and its report."""

    streams: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    comparisons: pd.DataFrame
    bounds: pd.DataFrame
    # None if the best setting's stream stopped early.
    best_model: Model | None
    # Those that `save_models` asks for, by setting.
    models: dict[int, Model]
    warnings: list[str]
    report: str = field(repr=False)
    # How the data was taken: its size, the task, the meaning of its labels. Then what the bounds came to.
    notes: Sequence[str] = ()

    @classmethod
    def _of(cls, exported: dict[str, Any], notes: list[str], warnings: list[str], layout_of: LayoutOf) -> Self:
        def frame(table: str) -> pd.DataFrame:
            return pd.DataFrame({name: _column(name, *column) for name, column in exported[table].items()})

        # The models of one sweep have the same columns and labels.
        some = exported["model"] or next((model for _, model in exported["models"]), None)
        layout = layout_of(some) if some else Layout()
        return cls(
            streams=frame("streams"),
            summary=frame("summary"),
            curves=frame("curves"),
            comparisons=frame("comparisons"),
            bounds=frame("bounds"),
            best_model=exported["model"] and Model(exported["model"], layout),
            models={setting: Model(model, layout) for setting, model in exported["models"]},
            warnings=warnings,
            report=exported["html"],
            notes=[*notes, *exported["about_bounds"]],
        )

    def save_report(self, path: str | PathLike[str]) -> None:
        """Writes the report as one HTML file."""
        Path(path).write_text(self.report, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<streamsweep.Result: {len(self.summary)} settings, {len(self.streams)} streams>"

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{html.escape(self.report)}" style="width:100%;height:900px;border:0"></iframe>'
