"""From the files that a user has to a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from crowdstudio.data import AnswerLog, Dataset, Features, Study
from crowdstudio.errors import CrowdStudioError
from crowdstudio.formats.answers import read_answers
from crowdstudio.formats.features import read_features
from crowdstudio.formats.images import ImageMatches
from crowdstudio.formats.intake import Intake, Reading, Understood, counted
from crowdstudio.formats.matching import is_web_address
from crowdstudio.formats.spelling import folded, renamed, respelled
from crowdstudio.formats.terms import read_terms
from crowdstudio.formats.verdicts import read_decisions, read_truth
from crowdstudio.progress import Progress, silent
from crowdstudio.project.catalogue import Catalogue
from crowdstudio.project.verdicts import as_decisions, as_gold, as_truth


@dataclass(frozen=True)
class Sources:
    """Which files to read, and how."""

    answers: tuple[Path, ...] = ()
    images: Path | None = None
    features: Path | None = None
    encoder: str = "dinov2"
    decisions: Path | None = None
    truth: Path | None = None
    labels: tuple[str, ...] = ()
    format: str | None = None
    questions: tuple[str, ...] = ()
    keep_rejected: bool = False
    workers: Path | None = None
    exclusive: bool | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # role to heading; "" for none
    skip_broken: bool = False  # go on without broken rows
    gold_as_decisions: bool = False  # in place of truth
    download: bool = False  # fetch the images that are named by URL and are not in `images`


@dataclass(frozen=True, eq=False)
class Loaded:
    """A study, and what else its files held."""

    sources: Sources
    study: Study
    log: AnswerLog  # every answer in order, rejected ones too, named as in the study
    format: str
    urls: Mapping[str, str] = field(default_factory=dict)  # item to the address of its image
    files: tuple[Understood, ...] = ()
    matches: ImageMatches | None = None
    n_gold: int = 0  # items with a platform's reference answer


def load(
    sources: Sources, progress: Progress = silent, *, encode: bool = True, onto: Study | None = None
) -> Loaded:
    """Read everything that `sources` names. Without `encode`, images are found but not opened.

    To add to a project, pass its study as `onto`: items and labels then take its names.
    """
    given = tuple(
        {folded(label): label.strip() for label in sources.labels if label.strip()}.values()
    )
    settled = tuple(dict.fromkeys((*(onto.dataset.labels if onto else ()), *given)))
    intake = Intake(
        sources.format, sources.questions, sources.columns, settled, sources.skip_broken, progress
    )
    readings = read_answers(sources.answers, intake)
    log = respelled(_joined([reading.log for reading in readings]), intake, settled)
    catalogue = Catalogue(intake, onto)
    log = renamed(log, items=catalogue.add_answered(log.items))
    addresses = {item: url for reading in readings for item, url in reading.addresses.items()}
    urls = {item: url for item in log.items if is_web_address(url := addresses.get(item, item))}
    matches = catalogue.add_images(sources.images, addresses) if sources.images else None
    if sources.features:
        catalogue.add_features(read_features(sources.features, intake), str(sources.features))
    elif embedded := [reading.features for reading in readings if reading.features]:
        catalogue.add_features(embedded[0], readings[0].understood.file)

    intake.labels = tuple(dict.fromkeys((*settled, *log.labels)))
    gold = [as_gold(reading.gold) for reading in readings if reading.gold]
    decided, true = (gold, []) if sources.gold_as_decisions else ([], gold)
    decided = [
        *decided,
        *([read_decisions(sources.decisions, intake)] if sources.decisions else []),
    ]
    decisions = respelled(_joined(decided), intake, intake.labels)
    intake.labels = tuple(dict.fromkeys((*intake.labels, *decisions.labels)))
    true = [*true, *([read_truth(sources.truth, intake)] if sources.truth else [])]
    truth = respelled(_joined(true), intake, intake.labels)
    if not catalogue.items:
        catalogue.add_answered((*decisions.items, *truth.items))
    if not catalogue.items:
        raise CrowdStudioError("There are no items. Give answers, a folder of images or features.")
    terms = read_terms(sources.workers, intake) if sources.workers else {}

    kept = log if sources.keep_rejected or not log.rejected.any() else log.take(~log.rejected)
    # Truth names the labels only where nothing else does, and so there is no fit to leak into.
    extra = intake.labels[len(settled) :] or (() if settled else truth.labels)
    dataset = Dataset.from_log(
        _with_labels(kept, [label for label in extra if label not in kept.labels]),
        items=catalogue.items,
        workers=terms,
        labels=settled,
        exclusive=sources.exclusive,
    )
    _note_counts(intake, log, kept, dataset)
    dataset = replace(
        dataset,
        features=catalogue.features(dataset.items),
        decisions=as_decisions(catalogue.known(decisions, "decisions"), dataset),
    )
    reference = as_truth(catalogue.known(truth, "truth"), dataset, intake)
    if reference and not len(log) and sources.exclusive is None:
        one_each = (reference.values.sum(axis=1) == reference.known.any(axis=1)).all()
        dataset = replace(dataset, exclusive=bool(one_each) and dataset.n_labels > 1)
    if encode and dataset.features is None and catalogue.images:
        features = _encoded(dataset.items, catalogue.images, sources.encoder, intake)
        dataset = replace(dataset, features=features)
    study = Study(dataset, reference, catalogue.images, terms, intake.notes)
    files = tuple(reading.understood for reading in readings)
    n_gold = len({item for part in gold for item in part.items})
    return Loaded(sources, study, log, _format(readings), urls, files, matches, n_gold)


def _joined(logs: Sequence[AnswerLog]) -> AnswerLog:
    return logs[0] if len(logs) == 1 else AnswerLog.joined(logs)


def _with_labels(log: AnswerLog, labels: Sequence[str]) -> AnswerLog:
    if not labels:
        return log
    labels = (*log.labels, *labels)
    return replace(log, labels=labels, answers=log.numbered_by(log.items, log.workers, labels))


def _format(readings: Sequence[Reading]) -> str:
    return ", ".join(dict.fromkeys(reading.understood.format for reading in readings)) or "none"


def _note_counts(intake: Intake, log: AnswerLog, kept: AnswerLog, dataset: Dataset) -> None:
    if rejected := int(np.count_nonzero(log.rejected)):
        verb = "Kept" if len(kept) == len(log) else "Left out"
        intake.note(f"{verb} {counted(rejected, 'rejected answer')}.")
    if replaced := len(kept) - len(dataset.answers):
        intake.note(
            f"{counted(replaced, 'answer')} replaced by the same worker's later answer on the item."
        )


def _encoded(
    items: Sequence[str], images: Mapping[str, str], encoder: str, intake: Intake
) -> Features:
    from crowdstudio.features.encode import encode

    features, notes = encode([images.get(item) for item in items], encoder, intake.progress)
    for note in notes:
        intake.note(note)
    return features
