"""The samples that come with CrowdStudio. Each opens as a copy, so that it stays as it was."""

import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crowdstudio.data import Features
from crowdstudio.errors import CrowdStudioError, InputError
from crowdstudio.progress import Progress, silent
from crowdstudio.project.project import SUFFIX, Project
from crowdstudio.project.sources import Loaded, Sources, load
from crowdstudio.shipped import SAMPLES

SAMPLE_NAMES = tuple(sorted(file.parent.name for file in SAMPLES.glob("*/answers.csv")))


class Sample(NamedTuple):
    name: str
    title: str
    description: str
    pictures: tuple[Path, ...]  # all of its images, for a preview


def describe_sample(name: str) -> Sample:
    """The title and the description are its README's heading and first paragraph."""
    folder = _folder(name)
    heading, first, *_ = (folder / "README.md").read_text("utf-8").split("\n\n")
    pictures = tuple(sorted(folder.glob("images/*")))
    return Sample(name, heading.lstrip("# "), " ".join(first.split()), pictures)


def copy_sample(name: str, folder: str | Path, progress: Progress = silent) -> Path:
    """Copy a sample to a new folder inside `folder`, and return the path of its project file."""
    source, copy = _folder(name), _new_folder(Path(folder), name)
    path = copy / f"{name}{SUFFIX}"
    try:
        _copy_files(source, copy)
        with Project.create(path, _loaded(copy, progress), progress) as project:
            for key, value in _settings(copy).items():
                project.set_setting(key, value)
    except BaseException:
        shutil.rmtree(copy, ignore_errors=True)
        raise
    return path


def _folder(name: str) -> Path:
    if name not in SAMPLE_NAMES:
        raise CrowdStudioError(f"There is no sample {name!r}. Choose {' or '.join(SAMPLE_NAMES)}.")
    return SAMPLES / name


def _cannot_write(folder: Path, error: OSError) -> InputError:
    problem = f"cannot be written ({error.strerror or error})"
    return InputError(folder, problem, "Choose a folder that is writable and has free space.")


def _new_folder(parent: Path, name: str) -> Path:
    folders = (parent / (f"{name} {number}" if number > 1 else name) for number in count(1))
    try:
        folder = next(folder for folder in folders if not folder.exists())
        folder.mkdir(parents=True)
    except OSError as error:
        raise _cannot_write(parent, error) from error
    return folder


def _copy_files(source: Path, copy: Path) -> None:
    """Contents only: an installed sample may be read-only, and its copy must not be."""
    try:
        for path in sorted(source.rglob("*")):
            if path.is_dir():
                (copy / path.relative_to(source)).mkdir()
            else:
                shutil.copyfile(path, copy / path.relative_to(source))
    except OSError as error:
        raise _cannot_write(copy, error) from error


def _loaded(folder: Path, progress: Progress) -> Loaded:
    def found(pattern: str) -> Path | None:
        return next(folder.glob(pattern), None)

    sources = Sources(
        answers=(folder / "answers.csv",),
        images=found("images"),
        features=found("features.*"),
        truth=found("truth.csv"),
    )
    loaded = load(sources, progress)
    study, features = loaded.study, loaded.study.dataset.features
    if features is None or not (stored := found("features.npz")):
        return loaded
    # Knowing which encoder made the features lets images that are added later get theirs.
    with np.load(stored) as arrays:
        named = Features(features.values, str(arrays.get("encoder", features.origin)))
    return replace(loaded, study=replace(study, dataset=replace(study.dataset, features=named)))


def _settings(folder: Path) -> dict[str, object]:
    file = folder / "settings.json"
    return json.loads(file.read_text("utf-8")) if file.exists() else {}
