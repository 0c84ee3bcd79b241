"""A fitted kNN: the rows it keeps, and the vote among those nearest to a query."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np

from analogizer.distances import METRICS
from analogizer.errors import InvalidInput, InvalidModelFile, InvalidTable
from analogizer.knn.search import Search, tie_ranks
from analogizer.knn.settings import KNNSettings, check_enough_rows
from analogizer.knn.voting import Voters
from analogizer.learner import Arrays, Floats, Indices, Share, unshared

# A large batch with a large k votes in parts, so as never to hold more neighbours than this.
_NEIGHBOURS_AT_ONCE = 1 << 22


class KNN:
    """`rows`, `labels` and `weights` describe the training rows at the positions `kept`."""

    def __init__(
        self,
        settings: KNNSettings,
        n_classes: int,
        kept: Indices,
        rows: Floats,
        labels: Indices,
        weights: Floats | None,
    ) -> None:
        check_enough_rows(settings.k, len(kept))
        self.settings = settings
        self.n_classes = n_classes
        self.kept = kept
        self.rows = np.ascontiguousarray(rows, np.float64)
        self.labels = labels
        self.weights = weights
        self.voters = Voters(labels, weights, n_classes)
        self._search: Search | None = None
        self._n_queries = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves the search out, and builds it again."""
        return KNN, (self.settings, self.n_classes, self.kept, self.rows, self.labels, self.weights)

    def prepare(self, share: Share = unshared, n_queries: float = np.inf) -> Search:
        """Build the search that suits this many queries in all."""
        ranks = share("knn-ranks", lambda: {"ranks": tie_ranks(self.labels, self.weights)})["ranks"]
        self._search = Search(self.rows, self.kept, ranks, self.settings, share, n_queries)
        return self._search

    def _nearest(self, X: Floats, k: int) -> tuple[Floats, Indices]:
        """The search gets better as the queries so far pay for it."""
        X, search = self.checked(X), self._search
        self._n_queries += len(X)
        if search is None or self._n_queries >= search.outgrown_at:
            search = self.prepare(n_queries=self._n_queries)
        return search.nearest(X, k)

    def neighbours(self, X: Floats, k: int | None = None) -> tuple[Floats, Indices]:
        """Distances or similarities, and positions in `kept`: each (n_samples, k), best first."""
        k = self.settings.k if k is None else k
        check_enough_rows(k, len(self.kept))
        keys, found = self._nearest(X, k)
        return (0.0 - keys if METRICS[self.settings.metric].similarity else keys), found

    def decide(self, X: Floats) -> Floats:
        """Each class's share of the vote."""
        k = self.settings.k
        step = max(1, _NEIGHBOURS_AT_ONCE // k)
        if len(X) > step:
            return np.vstack([self.decide(X[at : at + step]) for at in range(0, len(X), step)])
        keys, found = self._nearest(X, k)
        return self.voters.shares(keys, found, k, self.settings.weights == "distance")

    def checked(self, X: Floats) -> Floats:
        """X as the search needs it. Compiled loops check no bounds, so its width matters."""
        X = np.ascontiguousarray(X, np.float64)
        if X.ndim != 2 or X.shape[1] != self.rows.shape[1]:
            raise InvalidTable(
                f"Each row needs {self.rows.shape[1]} values, but the rows have shape {X.shape}.",
                ["rows"],
            )
        if self.settings.metric == "precomputed":
            check_distances(X)
        return X

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays: Arrays = {"kept": self.kept, "labels": self.labels}
        if self.weights is not None:
            arrays["weights"] = self.weights
        return {"settings": asdict(self.settings), "n_classes": self.n_classes}, arrays

    @classmethod
    def from_state(
        cls, meta: dict[str, Any], arrays: Arrays, kept_rows: Floats, share: Share = unshared
    ) -> Self:
        try:
            settings, n_classes = KNNSettings(**meta["settings"]), meta["n_classes"]
            kept, labels, weights = arrays["kept"], arrays["labels"], arrays.get("weights")
            _check_state(settings, n_classes, kept, kept_rows, labels, weights)
            learner = cls(settings, n_classes, kept, kept_rows, labels, weights)
        except (KeyError, TypeError, OverflowError) as error:
            raise _inconsistent("a setting or array is missing or unknown.") from error
        except InvalidInput as error:
            raise _inconsistent(error.detail) from error
        if share is not unshared:  # a server: no request should wait for the index
            learner.prepare(share)
        return learner


def check_distances(matrix: Floats) -> None:
    if matrix.size and matrix.min() < 0:
        row, column = map(int, np.unravel_index(matrix.argmin(), matrix.shape))
        raise InvalidTable(
            f"Negative values in data cannot be distances: row {row}, column {column} holds "
            f"{matrix[row, column]:g}. For similarities, use the metric precomputed_similarity.",
            ["rows", row, column],
        )


def _inconsistent(reason: str) -> InvalidModelFile:
    return InvalidModelFile(f"The file's kNN model is inconsistent: {reason} Export it again.")


def _check_state(
    settings: KNNSettings,
    n_classes: int,
    kept: Indices,
    rows: Floats,
    labels: Indices,
    weights: Floats | None,
) -> None:
    def require(holds: Any, what: str) -> None:
        if not holds:
            raise InvalidInput(f"its {what} do not fit the rest.")

    def one_per_row(array: Any, dtype: type) -> bool:
        return array.dtype == dtype and array.shape == (len(rows),) and array.flags.c_contiguous

    require(rows.ndim == 2 and rows.size and np.isfinite([rows.min(), rows.max()]).all(), "rows")
    require(one_per_row(kept, np.int64) and kept[0] >= 0, "row positions")
    require((kept[1:] > kept[:-1]).all(), "row positions")
    require(not METRICS[settings.metric].precomputed or kept[-1] < rows.shape[1], "columns")
    require(one_per_row(labels, np.int64) and type(n_classes) is int, "labels")
    require(0 <= labels.min() <= labels.max() < n_classes, "labels")
    if weights is not None:
        require(one_per_row(weights, np.float64), "weights")
        require(0 < weights.min() <= weights.max() < np.inf, "weights")
