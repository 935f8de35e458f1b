"""The labels as a table."""

import json
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from crowdstudio.data import Bools, Floats
from crowdstudio.export.tables import csv_cell, csv_line, output, utf8
from crowdstudio.models import Fit

_BLOCK_CELLS = 200_000
_THREE_DIGITS = np.array([b"%03d" % number for number in range(1000)])


def joined(labels: Sequence[str]) -> str:
    """Labels in one cell: joined by `|`, or as a JSON list where a name holds that sign."""
    if any("|" in label for label in labels):
        return json.dumps(list(labels), ensure_ascii=False)
    return "|".join(labels)


def write_labels_csv(path: Path | None, fit: Fit) -> None:
    """Write `item,labels,p_<label>…` for every item, to `path` or to standard output."""
    step = _BLOCK_CELLS // len(fit.labels)
    with output(path) as stream:
        stream.write(csv_line(["item", "labels", *(f"p_{label}" for label in fit.labels)]))
        for start in range(0, len(fit.items), step):
            block = slice(start, start + step)
            names = [utf8(csv_cell(item)) for item in fit.items[block]]
            calls = _call_cells(fit.calls[block], fit.labels)
            rows = zip(names, calls, _chance_cells(fit.posterior[block]), strict=True)
            stream.write(b"".join(b"%b,%b%b\n" % row for row in rows))


def _call_cells(calls: Bools, labels: Sequence[str]) -> list[bytes]:
    """Each row's cell of labels. Label sets repeat, so each is spelled out once."""
    keys = np.ascontiguousarray(calls).view(f"V{len(labels)}").ravel().tolist()
    cells = {key: utf8(csv_cell(joined(list(compress(labels, key))))) for key in set(keys)}
    return [cells[key] for key in keys]


def _chance_cells(chances: Floats) -> list[bytes]:
    """Each row as `,0.123456,1.000000…`, ten times as fast as formatting number by number."""
    units, millionths = np.divmod(np.rint(chances.astype(float) * 1e6).astype(np.int32), 10**6)
    text = np.empty((*chances.shape, 3), "S3")
    text[..., 0] = np.array([b",0.", b",1."])[units]
    text[..., 1] = _THREE_DIGITS[millionths // 1000]
    text[..., 2] = _THREE_DIGITS[millionths % 1000]
    return text.reshape(len(chances), -1).view(f"S{9 * chances.shape[1]}").ravel().tolist()
