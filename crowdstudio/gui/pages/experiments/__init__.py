"""Experiments: protocols run on the project's data, and two fits compared."""

from crowdstudio.gui.pages.experiments.page import ExperimentsPage

__all__ = ["ExperimentsPage"]
