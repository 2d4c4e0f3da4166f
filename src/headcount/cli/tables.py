"""Tables on standard output."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table


def print_table(columns: Mapping[str, tuple[str, str]], rows: Sequence[Mapping[str, Any]]) -> None:
    """`columns` gives a heading and a format for each key. Those that no row has are left out."""
    shown = {key: column for key, column in columns.items() if any(row.get(key) is not None for row in rows)}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, (heading, _) in enumerate(shown.values()):
        table.add_column(heading, justify="right" if index else "left")
    for row in rows:
        table.add_row(*(style.format(row[key]) if key in row else "" for key, (_, style) in shown.items()))
    # A narrow terminal should wrap the lines, not cut digits off.
    Console(markup=False, highlight=False, width=200).print(table)
