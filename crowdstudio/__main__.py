"""The entry point: a command if one is named, and otherwise the window."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from crowdstudio import cli


@click.command()
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option("--screenshot", type=(str, click.Path(path_type=Path)), metavar="PAGE FILE")
def window(project: Path | None, screenshot: tuple[str, Path] | None) -> None:
    from crowdstudio.gui.app import run

    run(project, screenshot)


def _wants_window(arguments: Sequence[str]) -> bool:
    if not arguments:
        return True
    first = arguments[0]
    if first in cli.COMMANDS or {"-h", "--help", "--version"}.intersection(arguments):
        return False
    # Any other bare word is more likely a mistyped command than a project.
    return first == "--screenshot" or first.endswith(".crowd") or Path(first).exists()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    return cli.run(window if _wants_window(arguments) else cli.commands, arguments)


if __name__ == "__main__":
    sys.exit(main())
