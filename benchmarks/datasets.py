"""The data sets that benchmarks run on: one folder each, in the plain formats."""

from pathlib import Path

from crowdstudio.data import Study
from crowdstudio.project.sources import Sources, load


def load_set(folder: str | Path, name: str) -> Study:
    """The set `name`, with its features file if it has one, or else its images encoded."""

    def present(*files: str) -> Path | None:
        return next((path for file in files if (path := Path(folder, name, file)).exists()), None)

    answers = present("answers.csv")
    sources = Sources(
        answers=(answers,) if answers else (),
        images=present("images"),
        features=present("features.npz", "features.csv"),
        truth=Path(folder, name, "truth.csv"),
    )
    return load(sources).study
