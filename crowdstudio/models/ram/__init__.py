"""RAM, the relevance-aware model of Li et al. (2018), section 3.3."""

from crowdstudio.models.ram.model import Ram

__all__ = ["Ram"]
