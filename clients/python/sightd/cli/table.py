"""Results as CSV or JSON, written as they come."""

import contextlib
import csv
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Cell = str | float | bool | None
WriteRow = Callable[..., None]


def inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that begins like a formula, and a terminal would obey control characters."""
    if not isinstance(cell, str):
        return cell
    text = "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextlib.contextmanager
def table(path: Path | None, as_json: bool, columns: Sequence[str]) -> Iterator[WriteRow]:
    """Gives a function that takes one row's cells. After an error, the rows so far are a valid file."""
    with contextlib.ExitStack() as stack:
        file = sys.stdout
        if path:
            file = stack.enter_context(path.open("w", newline="", encoding="utf-8", errors="backslashreplace"))
        if not as_json and not (path and path.suffix.lower() == ".json"):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            yield lambda *cells: writer.writerow(map(inert, cells))
            return
        separator = ""

        def write(*cells: Cell) -> None:
            nonlocal separator
            file.write(f"{separator}\n{json.dumps(dict(zip(columns, cells, strict=True)))}")
            separator = ","

        file.write("[")
        stack.callback(file.write, "\n]\n")
        yield write
