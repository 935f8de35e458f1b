"""Reading answers, whatever format they are in."""

from collections.abc import Sequence
from pathlib import Path

from crowdstudio.formats.file import files_at
from crowdstudio.formats.intake import Intake, Reading
from crowdstudio.formats.plain import LAYOUTS, read_plain
from crowdstudio.formats.table import Table

FORMATS = LAYOUTS


def read_answers(paths: Sequence[str | Path], intake: Intake) -> list[Reading]:
    readings = []
    for path in paths:
        with files_at(path, intake) as files:
            readings += [read_plain(Table.of(file), intake.format) for file in files]
    return readings
