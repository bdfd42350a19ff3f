"""What an experiment script works with: a corpus, its runs, and a place for the output."""

import importlib.util
import platform
import re
import runpy
import shlex
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rumor_keras import __version__
from rumor_keras.corpus import RUMOR_CLASSES, Corpus
from rumor_keras.datasets.loading import load_corpus
from rumor_keras.datasets.needs import Need
from rumor_keras.datasets.sample import is_sample
from rumor_keras.encoder.files import short_name
from rumor_keras.errors import InputError, require_choice
from rumor_keras.evaluation.intervals import METHOD, Difference
from rumor_keras.reporting.output import Output, Provenance, write_output
from rumor_keras.reporting.table import seed_count
from rumor_keras.reproduction.destination import folder_name, place_result
from rumor_keras.reproduction.other_corpora import SEVERAL, SEVERAL_NAME, has_public_corpora
from rumor_keras.reproduction.presets import PRESETS, Preset
from rumor_keras.runs.outcome import Outcome
from rumor_keras.runs.pools import usable_cores
from rumor_keras.runs.result import Result
from rumor_keras.runs.run import Run
from rumor_keras.runs.runner import Runner
from rumor_keras.text.vector_files import FITTED, locate
from rumor_keras.utils.console import notice
from rumor_keras.utils.fingerprint import library_versions
from rumor_keras.utils.settings import values_of

if TYPE_CHECKING:
    from rumor_keras.tables.options import TableOptions

Key = TypeVar("Key", bound=Hashable)
Choice = Callable[[Need], tuple[str, str]]


@dataclass(frozen=True)
class Options:
    """The options of `rumor-keras reproduce`."""

    data: str | None = None
    preset: str = "quick"
    seeds: int | None = None
    out: Path = Path("results")
    glove: str = "glove"
    fasttext: str = "fasttext"
    table: "TableOptions | None" = None

    def command(self, target: str) -> str:
        """With file names but no folders, as results are handed on."""
        words = ["rumor-keras", "reproduce", target]
        for name in ("data", "preset", "seeds", "glove", "fasttext"):
            if (value := getattr(self, name)) != getattr(Options, name):
                words += [f"--{name}", Path(str(value)).name]
        return shlex.join(words)


@dataclass
class Lab:
    """What an experiment works with. `lab.experiment` has an example.

    Args:
        corpus: The events that the experiment runs on.
        need: The corpus of the paper that `corpus` stands for.
        options: The options of the command.
        runner: Carries out runs, and stores their results.
        used: The runs so far, with their results.
        own_rows: The user's own models, by the name of their row, from `lab.add_rows`.
    """

    corpus: Corpus
    need: Need
    options: Options
    runner: Runner
    used: list[tuple[Run, Result]] = field(default_factory=list)
    own_rows: Mapping[str, Run] = field(default_factory=dict)

    @property
    def threads(self) -> bool:
        """Whether to treat the corpus as threads rather than as single posts."""
        return self.need.threads and self.corpus.has_replies

    def vectors(self, kind: str) -> str:
        """The source that the user chose for `glove` or `fasttext`."""
        source = getattr(self.options, kind)
        return source if source in FITTED else str(locate(source).resolve())

    @property
    def preset(self) -> Preset:
        """The chosen preset. `--seeds` replaces each of its numbers of seeds."""
        require_choice("preset", self.options.preset, PRESETS)
        preset, seeds = PRESETS[self.options.preset], self.options.seeds
        return (
            preset._replace(seeds=seeds, claim_seeds=seeds, side_seeds=seeds) if seeds else preset
        )

    def run(
        self,
        grid: Mapping[Key, Run],
        corpus: Corpus | None = None,
        least_seeds: int = 1,
        seeds: Mapping[Key, int] | None = None,
    ) -> dict[Key, Outcome]:
        """Carry out each run for every seed, or take it from the store.

        Args:
            grid: The runs, by any key.
            corpus: Other events than the lab's own.
            least_seeds: Run this many seeds even where the options ask for fewer.
            seeds: For some keys, another number of seeds than `preset.seeds`.
        """
        preset = self.preset
        counts = {key: max((seeds or {}).get(key, preset.seeds), least_seeds) for key in grid}
        runs = {
            (key, seed): replace(run, seed=seed, min_epochs=max(run.min_epochs, preset.min_epochs))
            for seed in range(max(counts.values(), default=0))
            for key, run in grid.items()
            if seed < counts[key]
        }
        events = self.corpus if corpus is None else corpus
        results = self.runner.results(events, [*runs.values()])
        known = [run for run, _ in self.used] if corpus is None else []
        self.used += (
            pair for pair in zip(runs.values(), results, strict=True) if pair[0] not in known
        )
        found = dict(zip(runs, results, strict=True))
        return {
            key: Outcome(run, [found[key, seed] for seed in range(counts[key])], events.classes)
            for key, run in grid.items()
        }

    def run_for_claims(self, outcomes: Mapping[Key, Outcome]) -> dict[Key, Outcome]:
        """The same runs, with the further seeds that a close claim gets."""
        grid = {key: outcome.run for key, outcome in outcomes.items()}
        return self.run(grid, least_seeds=self.preset.claim_seeds)

    def close_gain(self, first: Outcome, second: Outcome, metric: str = "accuracy") -> Difference:
        """`first` minus `second`, with the further seeds that a close claim gets."""
        first, second = self.run_for_claims({0: first, 1: second}).values()
        return first.minus(second, metric)

    def run_own_rows(self, rows: Mapping[str, Run]) -> dict[str, Outcome]:
        """Carry out each of `own_rows` on the events of its model's row among `rows`."""
        grid, unset = {}, values_of(Run(""))
        for name, own in self.own_rows.items():
            require_choice(f"model for the row {name!r}:", own.model, rows)
            row = rows[own.model]
            given = {k: v for k, v in values_of(own).items() if v != unset[k]}
            given["settings"] = row.settings | own.settings
            grid[name] = run = replace(row, **given)
            if (run.split, run.test_share) != (row.split, row.test_share):
                raise InputError(f"{name}: a row shares its table's split; leave the split out")
        return self.run(grid)

    def encoder_notes(self) -> list[str]:
        """Names the encoders of our own models' rows, as a table's columns may not."""
        names = sorted({short_name(run.encoder) for run, _ in self.used if run.encoder})
        if names == ["none"]:
            return ["Our own model runs without its pre-trained encoder here, on n-grams alone."]
        named = ", ".join(name for name in names if name != "none")
        return [f"Pre-trained encoders: {named}."] if named else []

    def unknown_notes(self) -> list[str]:
        """For each model, the run with the largest share of events that it could not judge."""
        by_share = sorted(self.used, key=lambda pair: pair[1].unknown / len(pair[1].labels))
        most = {
            run.model: f"up to {result.unknown:,} of {len(result.labels):,} for {run.model}"
            for run, result in by_share
            if result.unknown
        }
        note = (
            f"Test events that a model could not judge (unknown): {', '.join(most.values())}. "
            "They are scored like the others."
        )
        return [note] if most else []

    def provenance(self, target: str) -> Provenance:
        def split(run: Run) -> str:
            if run.labelled:
                return f"{run.labelled} labels"
            shares = f" {100 - 100 * run.test_share:.0f}/{100 * run.test_share:.0f}"
            return run.split + shares * (run.split in ("random", "grouped", "time"))

        return Provenance(
            corpus=Path(self.corpus.name).name,
            role=self.need.role(self.corpus.name),
            splits=list(dict.fromkeys(split(run) for run, _ in self.used)),
            seeds=sorted({run.seed for run, _ in self.used}),
            preset=self.options.preset,
            run_seconds=round(sum(result.seconds for _, result in self.used), 1),
            versions={"rumor_keras": __version__, **library_versions(("tensorflow", "keras"))},
            machine=f"{platform.system()} {platform.machine()}, {usable_cores()} cores",
            command=self.options.command(target),
            digest=self.corpus.digest,
            events=len(self.corpus),
        )


@dataclass(frozen=True)
class Experiment:
    """A function from a `Lab` to an `Output`. Its target is named after its file."""

    make: Callable[[Lab], Output]
    needs: Sequence[Need]
    script: Path
    multiclass: bool = False
    own_rows: Mapping[str, Run] = field(default_factory=dict)

    @property
    def target(self) -> str:
        return _target_name(self.script)

    def reproduce(self, options: Options, runner: Runner, choose: Choice = Need.choose) -> None:
        for corpus, need in self._corpora(options, choose):
            if corpus.classes != RUMOR_CLASSES and not self.multiclass:
                raise InputError(
                    f"{self.target} is about rumors and non-rumors, but {corpus.name} has "
                    f"{len(corpus.classes)} classes of its own; name the rumors with --rumor-labels"
                )
            lab = Lab(corpus, need, options, runner, own_rows=self.own_rows)
            output = self.make(lab)
            output.notes = [*output.notes, *lab.encoder_notes(), *lab.unknown_notes()]
            if usual := output.table.usual_seeds():
                output.notes.append(
                    f"A figure has {seed_count(usual)} unless it says otherwise. A difference uses "
                    "the seeds that both sides have."
                )
            output.notes += [METHOD] if lab.used else []
            if is_sample(corpus.name):
                output.claims = {}
            provenance = lab.provenance(self.target)
            # The further seeds of a close claim are named with that claim.
            provenance.seeds = provenance.seeds[: max(output.table.seed_counts(), default=None)]
            stem = place_result(options.out, corpus.name, self.target, provenance)
            write_output(output, provenance, stem)
            output.table.print(output.title, [str(provenance), *output.notes])
            notice(f"Wrote {stem}.*")

    def _corpora(self, options: Options, choose: Choice) -> Iterator[tuple[Corpus, Need]]:
        def announce(name: str, need: Need, why: str) -> None:
            notice(f"{self.target} on {name} ({need.role(name)}): {why}")

        if options.data not in (None, "sample"):
            corpus = load_corpus(options.data, options.table)
            named = (need for need in self.needs if corpus.name in (need.original, need.stand_in))
            alike = (need for need in self.needs if need.threads == corpus.has_replies)
            need = next(named, None) or next(alike, self.needs[0])
            announce(corpus.name, need, "as asked")
            yield corpus, need
            return
        folders = set()
        for need in self.needs:
            name, why = (need.sample, "as asked") if options.data else choose(need)
            if need is SEVERAL and not options.data and has_public_corpora():
                yield replace(Corpus.from_texts([]), name=SEVERAL_NAME), need
                continue
            # Both samples write to one folder, so a target takes only the first.
            if folder_name(name) not in folders:
                folders.add(folder_name(name))
                announce(name, need, why)
                yield load_corpus(name), need


def scripts() -> dict[str, Path]:
    """The numbered scripts, by target, in order."""
    spec = importlib.util.find_spec("rumor_keras.experiments")
    installed = Path(spec.origin).parent if spec and spec.origin else None
    folder = installed or Path(__file__).parents[2] / "experiments"
    return {_target_name(path): path for path in sorted(folder.glob("[0-9]*.py"))}


def find_experiment(target: str) -> Experiment:
    """By target name, or by the path of a script."""
    if not (target.endswith(".py") and Path(target).is_file()):
        require_choice("target", target, [*scripts(), "all"])
    script = scripts().get(target, Path(target)).resolve()
    if target not in scripts() and str(script.parent) not in sys.path:
        sys.path.insert(0, str(script.parent))  # as `python script.py` does, for its own imports
    found = runpy.run_path(str(script)).values()
    if (match := next((value for value in found if isinstance(value, Experiment)), None)) is None:
        raise InputError(f"{target}: has no function marked with @experiment, and no add_rows")
    return match


def _target_name(script: Path) -> str:
    return re.sub(r"^\d+_", "", script.stem).replace("_", "-")
