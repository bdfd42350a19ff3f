"""`data`, `audit` and `agreement`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rumor_keras.cli.common import (
    AsJson,
    Data,
    comma_list,
    print_json,
    reads_tables,
    require_other_file,
)
from rumor_keras.errors import InputError, require_choice
from rumor_keras.tables.options import TableOptions

app = typer.Typer(
    help="List, fetch and inspect corpora.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_corpora() -> None:
    """The known corpora, and which of them are on this machine."""
    from rumor_keras.datasets.catalog import CATALOG
    from rumor_keras.utils.folders import data_home

    for entry in CATALOG.values():
        state = "here" if entry.find() else "to fetch" if entry.downloads else "bring it"
        print(f"{entry.name:15} {state:9} {entry.about}")
    print(f"{'sample':15} {'built in':9} Synthetic threads: sample-zh (the same) and sample-en")
    print(f"\nData folder: {data_home()}")


@app.command()
def fetch(name: Annotated[str, typer.Argument(help="A name from `data list`.")]) -> None:
    """Download a corpus, unless it is here, and check it by reading it."""
    from rumor_keras.datasets.catalog import CATALOG
    from rumor_keras.datasets.loading import load_corpus, reading_report
    from rumor_keras.datasets.sample import SAMPLES

    require_choice("corpus", name, [*CATALOG, *SAMPLES])
    print(reading_report(load_corpus(name)))


@app.command()
@reads_tables
def show(data: Data, as_json: AsJson = False, *, table: TableOptions) -> None:
    """Count the events and posts, show a post of each class, and say what was skipped."""
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.datasets.summary import describe
    from rumor_keras.utils.console import for_terminal

    facts = describe(load_corpus(data, table))
    if as_json:
        print_json(facts)
        return
    del facts["reading"]  # the reader has just printed it
    if "rumors" in facts:
        del facts["classes"]
    firsts = {f"first {name}": post for name, post in facts.pop("first_posts", {}).items()}
    for name, value in ({key.replace("_", " "): v for key, v in facts.items()} | firsts).items():
        if isinstance(value, dict):
            value = ", ".join(f"{key}: {count:,}" for key, count in value.items()) or "nothing"
        elif isinstance(value, str):
            value = value[:200] + "…" * (len(value) > 200)
        if value is not None:
            print(for_terminal(f"{name:21} {f'{value:,}' if type(value) is int else value}"))


@reads_tables
def audit(data: Data, as_json: AsJson = False, *, table: TableOptions) -> None:
    """Say what in a corpus could inflate a score."""
    from rumor_keras.datasets.loading import load_corpus
    from rumor_keras.datasets.summary import data_name
    from rumor_keras.evaluation import audit as auditing
    from rumor_keras.reporting.table import Table

    found = auditing.audit(load_corpus(data, table))
    if as_json:
        print_json(asdict(found) | {"shortcuts": found.shortcuts, "findings": found.findings})
        return
    probes = Table(["Field alone", "Accuracy", "Balanced accuracy", "Shortcut"])
    for probe in found.probes:
        verdict = "yes" if probe.shortcut else "no"
        probes.add(probe.name.replace("_", " "), probe.accuracy, probe.balanced_accuracy, verdict)
    majority = f"majority class {found.majority_accuracy:.3f}"
    heading = f"{data_name(found.corpus)}: {found.events:,} events, {majority}"
    probes.print(heading, found.findings or ["Nothing found that would inflate a score."])


def agreement(
    file: Annotated[str, typer.Argument(help="A table with a column of labels for each rater.")],
    raters: Annotated[str | None, typer.Option(help="The raters' columns, with commas.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write the majority labels to this CSV.")] = None,
    as_json: AsJson = False,
    encoding: Annotated[str | None, typer.Option(help="The file's encoding.")] = None,
) -> None:
    """Fleiss' kappa of several raters' labels, and the majority labels."""
    from rumor_keras.evaluation.agreement import fleiss_kappa, majority
    from rumor_keras.reporting.escaping import csv_text
    from rumor_keras.tables.reading import load_ratings
    from rumor_keras.utils.console import for_terminal
    from rumor_keras.utils.storage import write_text

    require_other_file(out, file)
    ratings = load_ratings(file, comma_list(raters), encoding)
    try:
        kappa = fleiss_kappa(ratings.items)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    winners = list(map(majority, ratings.items))
    ties = [item for item, best in zip(ratings.ids, winners, strict=True) if len(best) > 1]
    labels = sorted({label for item in ratings.items for label in item})
    if out:
        columns = {
            "id": ratings.ids,
            **({"text": ratings.texts} if ratings.texts else {}),
            "label": [best[0] if len(best) == 1 else "" for best in winners],
            "tie": [" / ".join(best) if len(best) > 1 else "" for best in winners],
        }
        write_text(out, csv_text([list(columns), *zip(*columns.values(), strict=True)]))
    if as_json:
        about = {"items": len(winners), "raters": ratings.raters, "labels": labels, "ties": ties}
        print_json({"kappa": kappa, **about})
        return
    print(
        "Fleiss' kappa:",
        "undefined, as only one label is used" if kappa is None else f"{kappa:.3f}",
    )
    raters, used = ", ".join(ratings.raters), ", ".join(labels)
    print(for_terminal(f"{len(winners):,} items; raters: {raters}; labels: {used}"))
    tied = f" ({', '.join(ties[:20])}{', ...' * (len(ties) > 20)})" * bool(ties)
    print(for_terminal(f"Ties: {len(ties):,}{tied}"))
