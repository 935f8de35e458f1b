"""The What if page: try another team, and see labels, quality and cost move."""

from crowdstudio.gui.pages.whatif.page import WhatIfPage

__all__ = ["WhatIfPage"]
