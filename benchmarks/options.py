"""What the command line tells each benchmark."""

from dataclasses import dataclass
from pathlib import Path

DEBIAN_FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    fashion_mnist: Path = DEBIAN_FASHION_MNIST
    quick: bool = False
    seed: int = 0
