"""One page of every result in a folder: the user's own first, then a summary and the claims."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rumor_keras.datasets.sample import is_sample
from rumor_keras.errors import InputError
from rumor_keras.reporting.claims import RULES
from rumor_keras.reporting.comparisons import YOURS
from rumor_keras.reporting.escaping import for_markdown
from rumor_keras.reporting.output import Record, read_record
from rumor_keras.reporting.overview import HEADING, draw_overview
from rumor_keras.reporting.pages import write_page
from rumor_keras.reporting.table import Table, cell_lines
from rumor_keras.reporting.verdicts import ClaimRow, claim_rows, summary
from rumor_keras.runs.runner import duration
from rumor_keras.utils.storage import write_text

# A result of any other target is the user's own, even if its script lies among ours.
OUR_TARGETS = (
    *(f"table{number}" for number in range(1, 10)),
    *(f"figure{number}" for number in range(1, 9)),
    *(f"rdnn-table{number}" for number in range(2, 6)),
    *("encodings", "ours", "ablation", "robustness", "generalization"),
)


class Section(NamedTuple):
    anchor: str
    record: Record
    picture: str  # base64 PNG, or empty

    @property
    def is_own(self) -> bool:
        """By the command's target, as a result that lies beside a stronger one is renamed."""
        command = self.record.provenance.command
        return YOURS in self.record.sections or not set(command.split()[2:3]) <= {*OUR_TARGETS}


def write_report(folder: Path, targets: list[str]) -> Path:
    """Write `report.html` and `claims.md`. `targets` gives the order, and what is missing."""
    sections = _sections(folder, targets)
    others = [section for section in sections if not section.is_own]
    rows = claim_rows({section.anchor: section.record for section in sections})
    measured = [row for row in rows if row.findings]
    has_overview = draw_overview(measured, folder / "claims")
    present = {section.record.target for section in sections}
    write_page(
        folder / "report.html",
        "report.html",
        own=[section for section in sections if section.is_own],
        summary=summary(measured),
        overview=_encoded(folder / "claims.png") if has_overview else "",
        claims=measured,
        corpora=_corpora(measured),
        most_findings=_most_findings(measured),
        rules=RULES,
        sections=others,
        not_run=[row for row in rows if not row.findings],
        missing=[target for target in targets if target not in present],
        only_sample=all(is_sample(s.record.provenance.corpus) for s in sections),
        duration=duration,
        cell_lines=cell_lines,
    )
    write_text(folder / "claims.md", _claims_page(rows, has_overview))
    return folder / "report.html"


def _claims_page(rows: Sequence[ClaimRow], has_overview: bool) -> str:
    measured = [row for row in rows if row.findings]
    width = _most_findings(measured)
    table = Table(["Claim", "Printed", "Verdict", "Measured", *["On another corpus"] * (width - 1)])
    for row in measured:
        cells = [
            f"{f.corpus}: {f.figure}, {f.verdict}" + (f"; {f.to_decide}" if f.to_decide else "")
            for f in row.findings
        ]
        verdict = f"{row.verdict} {row.scope}".strip()
        blanks, paper = [""] * (width - len(cells)), f"{row.claim.paper} paper"
        table.add(row.claim.text, row.printed, verdict, *cells, *blanks, section=paper)
    waiting = dict.fromkeys(row.claim.target for row in rows if not row.findings)
    paragraphs = [
        "# The papers' claims",
        for_markdown(" ".join(summary(measured))),
        f"![{HEADING}](claims.png)" * has_overview,
        table.to_markdown().rstrip() * bool(measured),
        for_markdown(f"Data: {'; '.join(_corpora(measured))}.") * bool(measured),
        f"Some claims of {', '.join(waiting)} have not been run on real data." * bool(waiting),
        RULES,
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _most_findings(rows: Sequence[ClaimRow]) -> int:
    return max((len(row.findings) for row in rows), default=1)


def _corpora(rows: Sequence[ClaimRow]) -> list[str]:
    return sorted({finding.record.provenance.data for row in rows for finding in row.findings})


def _encoded(image: Path) -> str:
    return base64.b64encode(image.read_bytes()).decode() if image.exists() else ""


def _sections(folder: Path, targets: list[str]) -> list[Section]:
    files = [*folder.glob("*.json"), *folder.glob("*/*.json")]
    files = [f for f in files if f.with_suffix(".tex").exists() and not f.name.startswith(".")]
    if not files:
        raise InputError(f"{folder}: no results here; run `rumor-keras reproduce all` first")
    order = {target: place for place, target in enumerate(targets)}
    sections = []
    for number, file in enumerate(sorted(files, key=lambda f: (order.get(f.stem, len(order)), f))):
        record = read_record(file)
        picture = _encoded(file.with_suffix(".png")) if record.has_figure else ""
        sections.append(Section(f"result-{number}", record, picture))
    return sections
