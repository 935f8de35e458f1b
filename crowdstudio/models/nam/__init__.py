"""NAM, the neighbourhood-aware model of Li et al. (2018), section 3.2."""

from crowdstudio.models.nam.model import Nam

__all__ = ["Nam"]
