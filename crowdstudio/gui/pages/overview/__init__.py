"""The Overview page: how the labels stand, and what to do next."""

from crowdstudio.gui.pages.overview.page import OverviewPage

__all__ = ["OverviewPage"]
