"""The errors that are the user's to mend, as opposed to bugs."""

from os import PathLike


class CrowdStudioError(Exception):
    """Something that the user can put right. The message says how, and needs no traceback."""


class InputError(CrowdStudioError):
    """A file that cannot be used as it is."""

    def __init__(
        self,
        file: str | PathLike[str],
        problem: str,
        remedy: str,
        row: int | None = None,
        skippable: bool = False,
    ) -> None:
        """`row` counts from 1. `skippable` says that the file can be read without that row."""
        super().__init__(file, problem, remedy, row, skippable)
        self.file = str(file)
        self.problem = problem
        self.remedy = remedy
        self.row = row
        self.skippable = skippable

    def __str__(self) -> str:
        place = self.file if self.row is None else f"{self.file}, row {self.row}"
        return f"{place}: {self.problem.rstrip('.')}. {self.remedy}"


class ModelError(CrowdStudioError):
    """A model that cannot run on this data, or with these settings."""
