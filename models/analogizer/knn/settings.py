"""What a kNN fit may be asked for."""

from dataclasses import dataclass
from numbers import Integral, Real

from analogizer.distances import METRICS
from analogizer.errors import InvalidInput


@dataclass(frozen=True)
class KNNSettings:
    """`p` is the power of the Minkowski distance. With `condense`, k is 1 whatever was given."""

    k: int = 5
    weights: str = "uniform"
    metric: str = "euclidean"
    p: float | None = None
    condense: bool = False

    def __post_init__(self) -> None:
        check_count(self.k)
        _check_choice("weights", self.weights, ("uniform", "distance"))
        _check_choice("metric", self.metric, tuple(METRICS))
        _check_choice("condense", self.condense, (False, True))
        if self.p is not None and not (isinstance(self.p, Real) and self.p >= 1):
            raise InvalidInput(f"p must be a number of at least 1, not {self.p!r}.", ["p"])
        if self.weights == "distance" and METRICS[self.metric].similarity:
            raise InvalidInput(
                f"Distance weights need a distance, and {self.metric} is a similarity. "
                "Use uniform weights or another metric.",
                ["weights"],
            )
        object.__setattr__(self, "k", 1 if self.condense else int(self.k))


def check_count(k: object) -> None:
    if isinstance(k, bool) or not isinstance(k, Integral) or k < 1:
        raise InvalidInput(
            f"The number of neighbours must be a whole number of at least 1, not {k!r}.", ["k"]
        )


def check_enough_rows(k: int, n_rows: int) -> None:
    if k > n_rows:
        raise InvalidInput(
            f"k is {k}, but there are only {n_rows} rows to choose neighbours from "
            f"(n_samples = {n_rows}). Lower k or add rows.",
            ["k"],
        )


def _check_choice(field: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(map(str, choices))
        raise InvalidInput(f"{field} must be one of {listed}, not {value!r}.", [field])
