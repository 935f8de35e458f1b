"""Zooniverse classifications: questions and surveys, over any workflows and versions."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import Any

from crowdstudio.formats.cells import cleaned, literal, moment, name_of, sign
from crowdstudio.formats.platforms.export import Export, Record
from crowdstudio.formats.platforms.fields import Marks
from crowdstudio.formats.platforms.forms import Effort, Forms
from crowdstudio.formats.platforms.pictures import picture_in

_UNRESOLVED = "unknown answer label"


def fits(export: Export) -> bool:
    return export.has("annotations", "user_name") and (
        export.has("classification_id") or export.has("subject_data")
    )


def read(export: Export, forms: Forms) -> None:
    forms.absent = Marks((), ())  # the volunteer never reached that task
    items: dict[str, str] = {}
    tasks: dict[str, tuple[str, str, str]] = {}
    drawings = set()

    def add(row: Record) -> None:
        workflow, version = (
            cleaned(row.get("workflow_id", "")),
            cleaned(row.get("workflow_version", "")),
        )
        marks = {}
        for annotation in _annotations(_json(row["annotations"])):
            task = name_of(annotation["task"])
            key, labels = f"{workflow}/{task}@{version}", _labels(annotation.get("value"))
            if key not in tasks:
                tasks[key] = workflow, task, version
                forms.fields[key].wording = name_of(annotation.get("task_label") or "").strip()
            if labels is None:
                drawings.add(key)
            elif _UNRESOLVED in labels:
                forms.passed_over[f'"{_UNRESOLVED}"'] += 1
            else:
                marks[key] = Marks(labels)
                forms.fields[key].sure |= isinstance(annotation.get("value"), list)
        subject = row.get("subject_ids") or row["subject_data"]
        if subject not in items:
            items[subject] = _item(row)
        is_gold = sign(row.get("gold_standard", "")) == 1
        forms.add(items[subject], row["user_name"], marks, _effort(row), is_gold=is_gold)

    export.read_records(add)
    one_workflow = len({workflow for workflow, _, _ in tasks.values()}) == 1
    for key, (workflow, task, version) in tasks.items():
        names = (task, f"{workflow}/{task}") if one_workflow else (f"{workflow}/{task}", task)
        forms.fields[key].names = (*names, key, f"{task}@{version}")
    for key in drawings:
        del forms.fields[key]


def _json(cell: Any) -> Any:
    return literal(cell) if isinstance(cell, str) else cell


def _annotations(annotations: Sequence[Record]) -> Iterator[Record]:
    """With the tasks inside a combo task brought to the top."""
    for annotation in annotations:
        value = annotation.get("value")
        if isinstance(value, list) and value and isinstance(value[0], dict) and "task" in value[0]:
            yield from _annotations(value)
        else:
            yield annotation


def _labels(value: object) -> tuple[str, ...] | None:
    """The answers to a question, the choices of a survey or of a dropdown; None for a drawing."""
    labels = []
    for part in value if isinstance(value, list) else [value]:
        if isinstance(part, dict):
            if not ("choice" in part or "select_label" in part):
                return None
            part = part.get("choice") or part.get("label") or part.get("value")
        if part is not None and (label := name_of(part).strip()):
            labels.append(label)
    return tuple(labels)


def _item(row: Record) -> str:
    subjects = _json(row.get("subject_data") or "{}")
    if len(subjects) == 1 and (name := picture_in(next(iter(subjects.values())) or {})):
        return name
    return row.get("subject_ids") or ";".join(subjects)


def _effort(row: Record) -> Effort:
    """Only two times are taken from the metadata, which also describes the volunteer's machine."""
    try:
        metadata = _json(row["metadata"])
        seconds = moment(metadata["finished_at"]) - moment(metadata["started_at"])
    except (ValueError, LookupError, TypeError):
        seconds = nan
    return Effort(seconds, time=moment(row.get("created_at")))
