"""The Workers page: who is good, at what, and where."""

from crowdstudio.gui.pages.workers.page import WorkersPage

__all__ = ["WorkersPage"]
