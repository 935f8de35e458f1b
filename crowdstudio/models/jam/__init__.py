"""JAM, the Joint-Aware Model: the default. docs/jam.md gives its equations."""

from crowdstudio.models.jam.model import Jam

__all__ = ["Jam"]
