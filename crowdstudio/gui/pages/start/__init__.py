"""Opening a project, and importing files into a new one or the open one."""

from crowdstudio.gui.pages.start.page import StartPage

__all__ = ["StartPage"]
