"""Review: check labels, audit them, annotate, and edit the list of labels."""

from crowdstudio.gui.pages.review.page import ReviewPage

__all__ = ["ReviewPage"]
