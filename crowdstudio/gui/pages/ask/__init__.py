"""The Ask page: the next query and its reason, and the curve of quality against cost."""

from crowdstudio.gui.pages.ask.page import AskPage

__all__ = ["AskPage"]
