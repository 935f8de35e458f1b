"""Models that run in rounds."""

from dataclasses import dataclass

from crowdstudio.data.settings import setting
from crowdstudio.models.base import Model


@dataclass(frozen=True, kw_only=True)
class IterativeModel(Model):
    objective = "Penalised log likelihood"

    rounds: int = setting(60, "The most rounds to run.", low=1, high=10_000)
    tolerance: float = setting(3e-4, "Stop when a round gains less than this share.", low=0, high=1)
