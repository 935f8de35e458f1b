"""What commands print. Results go to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from crowdstudio.progress import Progress, Step, silent


def note(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


def warn(notes: Iterable[str]) -> None:
    note(*(f"Note: {text}" for text in notes))


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar if a person is watching."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def show(step: Step) -> None:
            bar.update(task, description=step.stage, completed=step.done, total=step.total or None)

        yield show
