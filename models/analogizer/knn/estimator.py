"""kNN as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from analogizer.estimator_inputs import checked_queries
from analogizer.knn.fitting import fit_knn
from analogizer.knn.settings import KNNSettings, check_count, check_enough_rows
from analogizer.learner import Floats, Indices


class KNNClassifier(ClassifierMixin, BaseEstimator):
    """Exact k-nearest-neighbour classification, which chooses its search method by the data.

    Parameters
    ----------
    n_neighbors : how many rows vote.
    weights : "uniform", or "distance" for votes in proportion to 1 / distance.
    metric : "minkowski", "euclidean", "manhattan", "chebyshev", "hamming" or "precomputed"; or a
        similarity: "cosine", "dot" or "precomputed_similarity".
    p : the power of the Minkowski distance.
    condense : keep only enough rows to classify every training row as before. One row then votes.

    Attributes
    ----------
    classes_ : the sorted labels.
    support_ : the positions of the training rows that are kept.
    n_samples_fit_ : the number of training rows.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        metric: str = "minkowski",
        p: float = 2,
        condense: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.condense = condense

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        settings = KNNSettings(self.n_neighbors, self.weights, self.metric, self.p, self.condense)
        rows, labels = validate_data(self, X, y, dtype=np.float64, order="C", copy=True)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._learner = fit_knn(rows, codes, len(self.classes_), settings)
        # As a rule a table is asked no more often than it has rows. If it is, the index is redone.
        self._learner.prepare(n_queries=len(rows))
        self.support_ = self._learner.kept
        self.n_samples_fit_ = len(rows)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the vote. The winner of a tied vote has one ulp more."""
        queries = self._queries(X)
        return self._learner.decide(queries)

    def decision_function(self, X: ArrayLike) -> Floats:
        """The shares of the vote; for two classes, the second's lead over the first."""
        shares = self.predict_proba(X)
        return shares[:, 1] - shares[:, 0] if len(self.classes_) == 2 else shares

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Indices] | Indices:
        """Distances (or similarities) and training positions of each row's neighbours, best first.

        Without X, the neighbours of each kept row, itself left out.
        """
        check_is_fitted(self)
        k = self._learner.settings.k if n_neighbors is None else n_neighbors
        check_count(k)
        if X is None:
            values, found = self._neighbours_of_kept(int(k))
        else:
            values, found = self._learner.neighbours(self._queries(X), int(k))
        positions = self.support_[found]
        return (values, positions) if return_distance else positions

    def _neighbours_of_kept(self, k: int) -> tuple[Floats, Indices]:
        n_kept = len(self.support_)
        check_enough_rows(k, n_kept - 1)
        values, found = self._learner.neighbours(self._learner.rows, k + 1)
        others = found != np.arange(n_kept)[:, None]
        others[others.all(axis=1), -1] = False  # duplicates can crowd a row out of its own list
        return values[others].reshape(n_kept, k), found[others].reshape(n_kept, k)

    def _queries(self, X: Any) -> Floats:
        return checked_queries(self, "_learner", X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric in ("precomputed", "precomputed_similarity")
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
