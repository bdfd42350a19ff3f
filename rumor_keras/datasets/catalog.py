"""The public corpora: where each comes from and what a complete copy holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from rumor_keras.corpus import Corpus
from rumor_keras.datasets import ced, constraint, covid_weibo, kwon, ma_weibo, pheme, twitter
from rumor_keras.utils.archives import ARCHIVE_SUFFIXES
from rumor_keras.utils.folders import cache_home, data_home


@dataclass(frozen=True)
class Entry:
    """`reader` has a `LAYOUT` pattern for its file names and `read(path) -> Corpus`."""

    name: str
    reader: ModuleType
    about: str
    expected_events: int
    file: str
    # The address of each file, by its path in the data folder. Empty if there is no download.
    downloads: Mapping[str, str] = field(default_factory=dict)
    homepage: str = ""
    other_names: tuple[str, ...] = ()
    # The digest of the posts behind our results. An archive's own bytes may vary.
    digest: str = ""
    reference_lacks: str = ""  # what our copy lacks, compared with a complete download
    # For a reader of several corpora: the file names that tell this one. `read` then gets its name.
    layout: re.Pattern[str] | None = None

    def read(self, path: Path) -> Corpus:
        return self.reader.read(path, self.name) if self.layout else self.reader.read(path)

    def find(self) -> Path | None:
        """The archive or unpacked folder on this machine."""
        names = [
            stem + suffix
            for stem in (self.name, *self.other_names)
            for suffix in (*ARCHIVE_SUFFIXES, "")
        ]
        homes = (data_home(), cache_home() / "downloads")
        return next((home / n for home in homes for n in names if (home / n).exists()), None)


_CED_COMMIT = "c1178d8cfd4c245c296889a51fc252b17c9037c5"
_COVID_COMMIT = "1d54f51f36aa2476309513660fdc564ea0959586"
_CONSTRAINT_FOLDER = (
    "https://raw.githubusercontent.com/diptamath/covid_fake_news/"
    "030deba36d118c124709fd72d7d5f14c7bc69053/data"
)
_STORIES_FOLDER = (
    "https://raw.githubusercontent.com/majingCUHK/Rumor_RvNN/"
    "6d3bb2568dbbadbddb4ab1e9946a4857713f7aab/resource"
)


def _twitter(name: str, events: int, layout: str, digest: str) -> Entry:
    stories = map(twitter.stories_file, ("twitter15", "twitter16"))
    return Entry(
        name,
        twitter,
        "Tweets in four classes, with trees but no replies' texts (Ma et al., 2017)",
        events,
        "rumdetect2017.zip",
        # The archive holds both corpora, so the stories of both come with it.
        {"rumdetect2017.zip": "https://www.dropbox.com/s/7ewzdrbelpmrnxu/rumdetect2017.zip?dl=1"}
        | {file: f"{_STORIES_FOLDER}/{Path(file).name}" for file in stories},
        other_names=("rumdetect2017", "rumor_detection_acl2017"),
        digest=digest,
        layout=re.compile(layout + twitter.LAYOUT.pattern),
    )


CATALOG = {
    entry.name: entry
    for entry in (
        Entry(
            "ma-weibo",
            ma_weibo,
            "Weibo threads, the DRNN paper's own (Ma et al., 2016)",
            4664,
            "ma-weibo.zip",
            {"ma-weibo.zip": "https://www.dropbox.com/s/46r50ctrfa0ur1o/rumdect.zip?dl=1"},
            other_names=("rumdect",),
        ),
        Entry(
            "ced",
            ced,
            "Weibo threads, no reply followers (Song et al., 2018)",
            3387,
            "ced.tar.gz",
            {
                "ced.tar.gz": "https://github.com/thunlp/Chinese_Rumor_Dataset/archive/"
                f"{_CED_COMMIT}.tar.gz"
            },
            other_names=(
                "CED_Dataset",
                "Chinese_Rumor_Dataset",
                f"Chinese_Rumor_Dataset-{_CED_COMMIT}",
            ),
            digest="8dd6c991ba3504bacf66",
        ),
        Entry(
            "covid-weibo",
            covid_weibo,
            "Weibo threads on COVID-19, with followers",
            555,
            "covid-weibo.tar.gz",
            {
                "covid-weibo.tar.gz": "https://github.com/saa51/Covid-19-weibo-rumor-dataset/"
                f"archive/{_COVID_COMMIT}.tar.gz"
            },
            other_names=(f"Covid-19-weibo-rumor-dataset-{_COVID_COMMIT}",),
            digest="211d4c2a7b0f9b95f136",
            reference_lacks="comments.json of the rumors 4472732185602181 and 4494815544688017 "
            "(about 3,160 comments)",
        ),
        Entry(
            "kwon",
            kwon,
            "Twitter topics, the DRNN paper's own (Kwon et al., 2017)",
            111,
            "kwon.tar.gz",
            homepage="https://doi.org/10.7910/DVN/BFGAVZ",
            other_names=("Ordered_tweets",),
            digest="fdf90556488a55ecef94",
            reference_lacks="the five largest events",
        ),
        Entry(
            "pheme",
            pheme,
            "Twitter threads on five news stories (Zubiaga et al., 2016)",
            5802,
            "pheme.tar.bz2",
            {"pheme.tar.bz2": "https://ndownloader.figshare.com/files/6453753"},
            other_names=("pheme-rnr-dataset", "phemernrdataset", "all-rnr-annotated-threads"),
            digest="8a1c5c9bf7085b901b4c",
        ),
        Entry(
            "pheme-veracity",
            pheme,
            "Twitter threads on nine stories, in four classes (Kochkina et al., 2018)",
            6425,
            "pheme-veracity.tar.bz2",
            {"pheme-veracity.tar.bz2": "https://ndownloader.figshare.com/files/11767817"},
            other_names=("PHEME_veracity", "all-rnr-annotated-threads"),
            digest="c1c24162fa0c7e0c8592",
            layout=pheme.VERACITY_LAYOUT,
        ),
        _twitter("twitter15", 1490, "(?i)(?<!/twitter16)", "f3a09a590c83a2ccdc3e"),
        _twitter("twitter16", 818, "(?i)(?<=/twitter16)", "aeb70fe9e193968a8d45"),
        Entry(
            "constraint",
            constraint,
            "Single posts on COVID-19, published split (Patwa et al., 2021)",
            10700,
            "constraint",
            {f"constraint/{f}": f"{_CONSTRAINT_FOLDER}/{f}" for f in constraint.PART_OF_FILE},
            digest="09f3400017d421e8ac02",
        ),
    )
}
