"""Tables as text: the cells that the window and the command line both show, and captions."""

import math
from dataclasses import replace

import numpy as np

from crowdstudio.analysis.metrics import METRICS
from crowdstudio.lab.experiment import Results
from crowdstudio.lab.summary import Table, problems, tables

_MARKS = ({1: "●", -1: "○", 0: ""}, {1: "▼", -1: "▽", 0: ""})  # as in Li et al.
_MOST_COLUMNS = 9


def condensed(table: Table) -> Table:
    """A learning curve cut down to a few of its points, and the mean of all of them."""
    if not table.is_learning_curve:
        return table
    kept = np.unique(np.linspace(0, len(table.x) - 1, _MOST_COLUMNS // 2 + 1).round()).astype(int)
    return replace(
        table,
        columns=(*(table.columns[column] for column in kept), "Whole curve"),
        values=np.hstack([table.values[:, kept], table.values.mean(axis=1, keepdims=True)]),
        axis=None,
        x=(),
    )


def header(table: Table) -> list[str]:
    return [table.axis.title if table.axis else "", *condensed(table).columns, "Rank"]


def cells(table: Table) -> list[list[str]]:
    """For each row its name, then mean ± deviation with the t-tests' marks, then its rank."""
    ranks, shown = table.ranks, condensed(table)
    verdicts = [shown.verdicts(row) for row in shown.against]

    def cell(row: int, column: int) -> str:
        parts = (_number(shown.mean[row, column]), _number(shown.deviation[row, column]))
        marks = "".join(_MARKS[n][found[row, column]] for n, found in enumerate(verdicts))
        return f"{' ± '.join(filter(None, parts))} {marks}".strip()

    return [
        [name, *(cell(row, column) for column in range(len(shown.columns))), _number(ranks[row], 1)]
        for row, name in enumerate(table.rows)
    ]


def _number(value: float, decimals: int = 3) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"


def key_to_marks(table: Table) -> str:
    if not table.against or table.values.shape[2] < 2:
        return ""
    keys = (
        f"{marks[1]} worse than {name}, {marks[-1]} better"
        for name, marks in zip(table.against, _MARKS, strict=False)
    )
    return f"{'; '.join(keys)} (paired t-test, 95%)."


def caption(results: Results) -> str:
    """What was scored against what, in plain words."""
    repeats = results.protocol.repeats
    sentences = [case.basis.value for case in results.cases]
    if any(case.condition.crowd for case in results.cases):
        sentences.append("The crowd is simulated.")
    sentences.append(f"Mean ± deviation over {repeats} repeats." if repeats > 1 else "One repeat.")
    return " ".join(dict.fromkeys(sentences))


def markdown(results: Results) -> str:
    """Every table of every metric, aligned so that it also reads as plain text."""
    blocks, keys = [f"# {results.protocol.title}", caption(results), *problems(results)], []
    for metric in results.protocol.metrics:
        for table in tables(results, metric):
            blocks += [f"## {table.title}: {METRICS[metric].title}", _grid(table)]
            keys.append(key_to_marks(table))
    return "\n\n".join([*blocks, *filter(None, dict.fromkeys(keys))]) + "\n"


def _grid(table: Table) -> str:
    rows = [[cell.replace("|", r"\|") for cell in row] for row in (header(table), *cells(table))]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
