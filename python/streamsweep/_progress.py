"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm.auto import tqdm


@contextmanager
def listening(said: list[str], quiet: bool) -> Iterator[Callable[[str, Any], None]]:
    """A listener for the library, which shows its progress and adds its warnings to `said`."""
    with tqdm(total=1.0, delay=1, leave=False, disable=quiet, bar_format="{l_bar}{bar}| {remaining} left") as bar:

        def listen(kind: str, value: Any) -> None:
            if kind == "warning":
                said.append(value)
            elif value > bar.n:
                bar.update(value - bar.n)

        yield listen
