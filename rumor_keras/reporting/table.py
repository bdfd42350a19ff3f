"""A table, and its forms: CSV, Markdown, LaTeX and the terminal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.reporting.escaping import csv_text, for_latex, for_markdown
from rumor_keras.utils.console import for_terminal


class Beside(NamedTuple):
    """A measured cell, and the paper's printed value if it has one."""

    measured: "Estimate | int | float"
    printed: int | float | None


Cell = Estimate | Beside | str | int | float | None
Row = Sequence[Cell]


@dataclass
class Table:
    """Rows under section headings. The heading of a table with one section may be empty."""

    columns: Sequence[str]
    sections: dict[str, list[Row]] = field(default_factory=dict)

    def add(self, *cells: Cell, section: str = "") -> None:
        if len(cells) != len(self.columns):
            raise ValueError(f"{len(cells)} cells for the columns {self.columns}")
        self.sections.setdefault(section, []).append(cells)

    def shown(self) -> dict[str, list[list[str]]]:
        return {
            name: [list(map(show, row)) for row in rows] for name, rows in self.sections.items()
        }

    def to_csv(self, data: str) -> str:
        """Bounds and printed values get columns of their own, and each row names its `data`."""
        records: list[dict[str, Any]] = []
        for section, rows in self.sections.items():
            for row in rows:
                parts = (_parts(c, cell) for c, cell in zip(self.columns, row, strict=True))
                record = {name: value for part in parts for name, value in part}
                records.append(record | ({"section": section} if section else {}) | {"data": data})
        order = [_slug(c) + end for c in self.columns for end in ("", "_low", "_high", "_printed")]
        names = [n for n in (*order, "section", "data") if any(n in record for record in records)]
        return csv_text([names, *([_rounded(r.get(name)) for name in names] for r in records)])

    def to_markdown(self) -> str:
        lines = [list(map(for_markdown, self.columns)), ["---"] * len(self.columns)]
        for section, rows in self.shown().items():
            if section:
                lines.append([f"**{for_markdown(section)}**", *[""] * (len(self.columns) - 1)])
            lines += [list(map(for_markdown, row)) for row in rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def to_latex(self, title: str, notes: Sequence[str]) -> str:
        """Needs graphicx to fit the page, and for Chinese text XeLaTeX with xeCJK."""
        count = len(self.columns)
        longest = [
            max(len(row[n]) for rows in self.shown().values() for row in rows) for n in range(count)
        ]
        layout = "".join("p{9cm}" if length > 60 else "l" for length in longest)
        body = [" & ".join(map(for_latex, self.columns)) + r" \\"]
        for section, rows in self.shown().items():
            body.append(r"\hline")
            if section:
                body.append(rf"\multicolumn{{{count}}}{{l}}{{\emph{{{for_latex(section)}}}}} \\")
            body += [" & ".join(map(for_latex, row)) + r" \\" for row in rows]
        lines = [
            r"% Needs \usepackage{graphicx}; Chinese text needs XeLaTeX with xeCJK.",
            r"\begin{table}",
            rf"\caption{{{for_latex(title)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
            *(r"\hline", *body, r"\hline"),
            r"\end{tabular}}",
            *(rf"\par{{\footnotesize {for_latex(note)}\par}}" for note in notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def print(self, title: str, notes: Sequence[str] = ()) -> None:
        console = Console(markup=False, highlight=False, emoji=False)
        if not console.is_terminal:
            console.width = 200
        console.print(Text(f"\n{for_terminal(title)}", "bold"))
        for section, rows in self.shown().items():
            table = RichTable(box=box.SIMPLE_HEAD, padding=0, show_edge=False)
            for column in self.columns:
                table.add_column(Text(for_terminal(column) + " "), overflow="fold")
            for row in rows:
                table.add_row(*(Text(_unbroken(for_terminal(cell)) + " ") for cell in row))
            console.print(
                Text(f"\n{for_terminal(section)}" if section else "", "italic"), table, sep="\n"
            )
        console.print()
        for note in notes:
            console.print(for_terminal(note), soft_wrap=True)


def show(cell: Cell) -> str:
    if isinstance(cell, Beside):
        printed = f"{cell.printed:,}" if isinstance(cell.printed, int) else _digits(cell.printed)
        return show(cell.measured) + ("" if cell.printed is None else f" (printed {printed})")
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return f"{cell:,}" if isinstance(cell, int) else "" if cell is None else str(cell)


def _digits(printed: float | None) -> str:
    """As many as the paper gives, and at least three."""
    return f"{printed or 0:.4f}".removesuffix("0")


def _unbroken(cell: str) -> str:
    """A narrow terminal then wraps a cell before its interval, not inside it."""
    return re.sub(r"(?<=\d), (?=[+-]?\d\.\d+\])", ",", cell)


def _slug(column: str) -> str:
    return re.sub(r"[^\w.]+", "_", column.lower().replace("∞", "inf")).strip("_")


def _parts(column: str, cell: Cell) -> Iterator[tuple[str, Any]]:
    name = _slug(column)
    if isinstance(cell, Beside):
        yield from _parts(column, cell.measured)
        if cell.printed is not None:
            yield f"{name}_printed", cell.printed
    elif isinstance(cell, Estimate):
        yield from zip((name, f"{name}_low", f"{name}_high"), cell, strict=True)
    else:
        yield name, cell


def _rounded(value: Any) -> Any:
    return f"{value:.4f}" if isinstance(value, float) else value
