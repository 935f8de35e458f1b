"""The Images page: a gallery, a linked map and an inspector."""

from crowdstudio.gui.pages.images.page import ImagesPage

__all__ = ["ImagesPage"]
