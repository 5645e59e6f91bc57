"""What the results of sweeps and studies share: their data frames and their HTML report."""

import html
import json
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def _column(name: str, raw: bytes, is_whole: bool, texts: list[tuple[int, str]]) -> Any:
    numbers = np.frombuffer(raw, np.float64)
    if not texts:
        return numbers.astype(np.int64 if is_whole else np.float64)
    cells = numbers.astype(object)
    for row, text in texts:
        cells[row] = text == "true" if name in ("holds", "vacuous") else text
    return pd.Series(cells).infer_objects()


def frame(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: _column(name, *column) for name, column in columns.items()})


class Reported:
    """A result that has an HTML report."""

    report: str

    @cached_property
    def figures(self) -> dict[str, dict[str, Any]]:
        """The report's figures by name, which `plotly.io` can show and write."""
        numbers = self.report.partition("<script type=application/json id=numbers>")[2].partition("</script>")[0]
        return {own["name"]: {"data": own["data"], "layout": own["layout"]} for own in json.loads(numbers)["figures"]}

    def save_report(self, path: str | PathLike[str]) -> None:
        """Writes the report as one HTML file."""
        Path(path).write_text(self.report, encoding="utf-8")

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{html.escape(self.report)}" style="width:100%;height:900px;border:0"></iframe>'
