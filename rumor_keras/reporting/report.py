"""One page of every result in a folder, led by the papers' claims and their verdicts."""

import base64
from pathlib import Path
from typing import NamedTuple

from rumor_keras.datasets.sample import is_sample
from rumor_keras.errors import InputError
from rumor_keras.evaluation.intervals import Estimate
from rumor_keras.reporting.claims import CLAIMS, RULES
from rumor_keras.reporting.output import Record, read_record
from rumor_keras.reporting.pages import write_page
from rumor_keras.reporting.table import Table
from rumor_keras.runs.runner import duration
from rumor_keras.utils.storage import write_text


class Section(NamedTuple):
    anchor: str
    record: Record
    picture: str  # base64 PNG, or empty


class ClaimLine(NamedTuple):
    paper: str
    text: str
    printed: str
    measured: str = ""
    data: str = ""
    verdict: str = "not run"
    anchor: str = ""


def write_report(folder: Path, targets: list[str]) -> Path:
    """Write `report.html` and `claims.md`. `targets` gives the order, and what is missing."""
    sections = _sections(folder, targets)
    lines = claim_lines(sections)
    present = {section.record.target for section in sections}
    write_page(
        folder / "report.html",
        "report.html",
        claims=lines,
        rules=RULES,
        sections=sections,
        missing=[target for target in targets if target not in present],
        only_sample=all(is_sample(s.record.provenance.corpus) for s in sections),
        duration=duration,
    )
    table = Table(["Claim", "Printed", "Measured", "Data", "Verdict"])
    for line in lines:
        table.add(
            line.text, line.printed, line.measured, line.data, line.verdict, section=line.paper
        )
    write_text(folder / "claims.md", f"# The papers' claims\n\n{table.to_markdown()}\n{RULES}\n")
    return folder / "report.html"


def claim_lines(sections: list[Section]) -> list[ClaimLine]:
    """A line for each claim and each corpus that it was measured on."""
    lines = []
    for name, claim in CLAIMS.items():
        sign = "+" if claim.kind == "gain" else ""
        printed = "no figure" if claim.printed is None else f"{sign}{claim.printed:g}"
        line = ClaimLine(f"{claim.paper} paper", claim.text, printed)
        measured = [
            line._replace(
                measured=claim.show(Estimate(*record.claims[name])),
                data=record.provenance.data,
                verdict=claim.verdict(Estimate(*record.claims[name])),
                anchor=anchor,
            )
            for anchor, record, _ in sections
            # A student's copy of a script measures something else under the same claim names.
            if record.target == claim.target and name in record.claims
        ]
        lines += measured or [line]
    return lines


def _sections(folder: Path, targets: list[str]) -> list[Section]:
    files = [*folder.glob("*.json"), *folder.glob("*/*.json")]
    files = [f for f in files if f.with_suffix(".tex").exists() and not f.name.startswith(".")]
    if not files:
        raise InputError(f"{folder}: no results here; run `rumor-keras reproduce all` first")
    order = {target: place for place, target in enumerate(targets)}
    sections = []
    for number, file in enumerate(sorted(files, key=lambda f: (order.get(f.stem, len(order)), f))):
        record, image = read_record(file), file.with_suffix(".png")
        picture = image.read_bytes() if record.has_figure and image.exists() else b""
        sections.append(Section(f"result-{number}", record, base64.b64encode(picture).decode()))
    return sections
