"""Answers from and to a pandas DataFrame in Crowd-Kit's columns. Only `to_frame` needs pandas."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from crowdstudio.data import AnswerLog, Dataset, LogBuilder
from crowdstudio.errors import CrowdStudioError, InputError
from crowdstudio.formats.cells import sign
from crowdstudio.formats.columns import Roles

_NAME = "the data frame"


def from_frame(frame: Any) -> AnswerLog:
    """Answers from the columns `task`, `worker` and `label`, or others of like meaning.

    `frame` is a DataFrame, or a mapping from headings to lists. A list of labels is a whole
    answer. Rows with one label each are gathered by task and worker, and a missing label ticks
    nothing. With a `value` column, each row is a yes or a no on its own label.
    """
    header = list(frame.keys() if isinstance(frame, Mapping) else frame.columns)
    roles = Roles(_NAME, [str(heading) for heading in header], {}, ())
    roles.need("item", "worker", "labels")
    roles.find("value")
    columns = {role: list(frame[header[place]]) for role, place in roles.items()}
    builder, ticks = LogBuilder(), dict[tuple[str, str], list[str]]()
    for row, cells in enumerate(
        zip(columns["item"], columns["worker"], columns["labels"], strict=True)
    ):
        item, worker = _text(cells[0]), _text(cells[1])
        if not (item and worker):
            missing = "worker" if item else "task"
            raise InputError(_NAME, f"has no {missing}", "Fill it in, or drop the row.", row + 1)
        is_list = isinstance(cells[2], Iterable) and not isinstance(cells[2], str)
        labels = [label for cell in (cells[2] if is_list else [cells[2]]) if (label := _text(cell))]
        if "value" in columns:
            if value := sign(_text(columns["value"][row])):
                builder.add(item, worker, labels if value > 0 else [], [] if value > 0 else labels)
            elif value is None:
                raise InputError(_NAME, "the value is not a yes or a no", "Use 1 or 0.", row + 1)
        elif is_list:
            builder.add(item, worker, labels)
        else:
            ticks.setdefault((item, worker), []).extend(labels)
    for (item, worker), labels in ticks.items():
        builder.add(item, worker, labels)
    return builder.build()


def to_frame(dataset: Dataset) -> Any:
    """The answers as Crowd-Kit takes them: `label` is one label if exclusive, or else a list.

    A list cannot say "not asked". Where some labels were not, there is one row for each label
    that was, with a boolean `value`.
    """
    try:
        import pandas as pd
    except ImportError as error:
        raise CrowdStudioError("A data frame needs pandas. Run: pip install pandas") from error
    answers = dataset.answers
    items, workers, labels = (
        np.array(names, object) for names in (dataset.items, dataset.workers, dataset.labels)
    )
    said: dict[str, Any]
    if not answers.complete.all():
        signs = answers.signs()
        row, label = np.nonzero(signs)
        said = {"label": labels[label], "value": signs[row, label] > 0}
    else:
        row, ticked = np.arange(len(answers)), labels[answers.yes.indices].tolist()
        lists = [ticked[start:stop] for start, stop in pairwise(answers.yes.indptr.tolist())]
        said = {"label": ticked if dataset.exclusive and (answers.n_ticks == 1).all() else lists}
    return pd.DataFrame(
        {"task": items[answers.item[row]], "worker": workers[answers.worker[row]], **said}
    )


def _text(cell: object) -> str:
    """Blank for a missing value. One such value turns a column of class numbers into floats."""
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return "" if str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)
