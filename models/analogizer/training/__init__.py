"""From a table and a `FitSpec` to a `Model`."""

from analogizer.training.checks import check_fit
from analogizer.training.trainer import train

__all__ = ["check_fit", "train"]
