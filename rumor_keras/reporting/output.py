"""What an experiment hands back, and the files that are made of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from rumor_keras.errors import InputError
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.reporting.escaping import for_markdown
from rumor_keras.reporting.latex import latex_table
from rumor_keras.reporting.table import Table
from rumor_keras.utils.storage import atomic, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1


@dataclass
class Output:
    """`table` holds a figure's numbers too. `claims` are measurements, by the claim's name.

    `majority` is the accuracy of the majority class, which the report draws beside such claims.
    """

    title: str
    table: Table
    notes: Sequence[str] = ()
    figure: "Figure | None" = None
    claims: Mapping[str, Estimate] = field(default_factory=dict)
    more_numbers: dict[str, Table] = field(default_factory=dict)
    majority: float | None = None


class Provenance(msgspec.Struct):
    corpus: str
    role: str
    splits: list[str]
    seeds: list[int]
    preset: str
    run_seconds: float
    versions: dict[str, str]
    machine: str
    command: str
    digest: str = ""  # of the corpus's content; release 0.1.0 stored none
    events: int = 0  # in the corpus; release 0.1.0 stored none

    @property
    def data(self) -> str:
        return f"{self.corpus} ({self.role})"

    def __str__(self) -> str:
        seeds = ", ".join(map(str, self.seeds))
        runs = f" Split: {'; '.join(self.splits)}. Seeds: {seeds}. Preset: {self.preset}."
        return f"Data: {self.data}.{runs if self.seeds else ''}"


class Record(msgspec.Struct):
    """`<target>.json`: all that the report needs, with no run and no corpus at hand."""

    format_version: int
    target: str
    title: str
    columns: list[str]
    sections: dict[str, list[list[str]]]
    notes: list[str]
    claims: dict[str, tuple[float, float, float]]
    has_figure: bool
    provenance: Provenance
    # Release 0.1.0 stored none of these.
    claim_seeds: dict[str, int | None] = {}
    p_values: dict[str, float | None] = {}
    majority: float | None = None

    def measured(self, claim: str) -> Estimate:
        return Estimate(*self.claims[claim], self.claim_seeds.get(claim), self.p_values.get(claim))


def write_output(output: Output, provenance: Provenance, stem: Path) -> None:
    """Write `stem` as CSV, Markdown, LaTeX and JSON, and a figure as PNG and PDF."""
    table, notes = output.table, [str(provenance), *output.notes]
    picture = ""
    if output.figure is not None:
        from rumor_keras.reporting.figures import save_figure

        uneven = " Not every point has all these seeds; the table of its numbers says which do."
        footer = str(provenance) + (uneven if table.usual_seeds() else "")
        save_figure(output.figure, output.title, footer, stem)
        picture = f"![{for_markdown(output.title)}]({stem.name}.png)\n\n"
    for ending, numbers in {
        "": table,
        **{f"-{n}": t for n, t in output.more_numbers.items()},
    }.items():
        write_text(Path(f"{stem}{ending}.csv"), numbers.to_csv(provenance.data))
    write_text(
        Path(f"{stem}.tex"),
        latex_table(table, output.title, notes, f"{stem.parent.name}-{stem.name}"),
    )
    paragraphs = "\n\n".join(map(for_markdown, notes))
    heading = f"# {for_markdown(output.title)}\n\n"
    write_text(Path(f"{stem}.md"), f"{heading}{picture}{table.to_markdown()}\n{paragraphs}\n")
    record = Record(
        format_version=FORMAT_VERSION,
        target=stem.name,
        title=output.title,
        columns=list(table.columns),
        sections=table.shown(),
        notes=list(output.notes),
        claims={name: (e.value, e.low, e.high) for name, e in output.claims.items()},
        has_figure=output.figure is not None,
        provenance=provenance,
        claim_seeds={name: measured.seeds for name, measured in output.claims.items()},
        p_values={name: measured.p_value for name, measured in output.claims.items()},
        majority=output.majority,
    )
    with atomic(Path(f"{stem}.json")) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def read_record(path: Path) -> Record:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=dict)
        if stored.get("format_version", FORMAT_VERSION) == FORMAT_VERSION:
            return msgspec.convert(stored, Record)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a whole result ({error}); run its target again") from None
    raise InputError(
        f"{path}: a result format that this release does not know; upgrade rumor-keras"
    )
