"""JAM, the Joint-Aware Model: the default."""

from crowdstudio.models.jam.model import Jam

__all__ = ["Jam"]
