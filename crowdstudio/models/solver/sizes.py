"""Refusing, before any work, the sizes that a model cannot hold."""

from crowdstudio.errors import ModelError
from crowdstudio.models.base import Model


def check_cells(model: Model, cells: int, limit: int, what: str) -> None:
    """`what` says what the cells are, as in "one for each answer and label"."""
    if cells > limit:
        raise ModelError(
            f"{model.title} cannot handle data of this size: it would work on {cells:,} numbers,"
            f" {what}, and its limit is {limit:,}. Use fewer labels, or another model, such as jam."
        )
