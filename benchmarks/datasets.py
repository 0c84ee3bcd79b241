"""Data to time on: public sets where their folders are given, else bundled and generated ones."""

import gzip
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import StandardScaler

from analogizer.learner import Floats, Indices
from benchmarks.options import Options


@dataclass(frozen=True)
class Dataset:
    """C-ordered float64 rows, and labels coded from 0."""

    name: str
    X: Floats
    y: Indices
    X_test: Floats
    y_test: Indices

    @property
    def title(self) -> str:
        return f"{self.name} {len(self.X):,}×{self.X.shape[1]}"

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1

    def head(self, n_train: int | None = None, n_test: int | None = None) -> "Dataset":
        train, test = slice(n_train), slice(n_test)
        return Dataset(
            self.name, self.X[train], self.y[train], self.X_test[test], self.y_test[test]
        )

    def standardised(self) -> "Dataset":
        scaler = StandardScaler().fit(self.X)
        return replace(self, X=scaler.transform(self.X), X_test=scaler.transform(self.X_test))


Split = tuple[Any, Any, int]  # rows, labels, and how many of them come first and are for training


def _dataset(name: str, X: Any, labels: Any, n_train: int) -> Dataset:
    X, y = np.ascontiguousarray(X, np.float64), np.unique(labels, return_inverse=True)[1]
    return Dataset(name, X[:n_train], y[:n_train], X[n_train:], y[n_train:])


def _shuffled(X: Any, labels: Any) -> Split:
    order = np.random.default_rng(0).permutation(len(X))
    return X[order], labels[order], len(X) * 3 // 4


def _csv(n_train: int, header_lines: int, *paths: Path) -> Split:
    cells = np.vstack([np.loadtxt(p, str, delimiter=",", skiprows=header_lines) for p in paths])
    return cells[:, :-1].astype(float), np.char.strip(cells[:, -1]), n_train


def _libsvm(*paths: Path) -> Split:
    parts = datasets.load_svmlight_files(paths)
    X, labels = np.vstack([part.toarray() for part in parts[::2]]), np.concatenate(parts[1::2])
    return (X, labels, len(parts[1])) if len(paths) > 1 else _shuffled(X, labels)


def _fashion_mnist(folder: Path) -> Split:
    def read(kind: str, header_bytes: int) -> Any:
        files = (folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
        content = b"".join(gzip.decompress(file.read_bytes())[header_bytes:] for file in files)
        return np.frombuffer(content, np.uint8)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8), 60_000


def generated(
    n_rows: int,
    n_features: int,
    n_classes: int = 2,
    noise: float = 0.0,
    n_informative: int | None = None,
    n_test: int = 2_000,
    name: str = "generated",
    seed: int = 0,
) -> Dataset:
    """Gaussian clusters, of whose labels the share `noise` is random.

    Half of the other features are mixtures of the informative ones, and half are noise.
    """
    n_informative = n_informative or min(n_features, 12)
    X, y = datasets.make_classification(
        n_rows + n_test,
        n_features,
        n_informative=n_informative,
        n_redundant=(n_features - n_informative) // 2,
        n_classes=n_classes,
        flip_y=noise,
        class_sep=1.5,
        random_state=seed,
    )
    return _dataset(name, X, y, n_rows)


_FILES: dict[str, tuple[Callable[..., Split], list[str]]] = {
    "letter": (partial(_csv, 15_000, 1), ["letter.csv.gz"]),
    "satimage": (partial(_csv, 4_435, 1), ["satimage.csv.gz"]),
    "pendigits": (partial(_csv, 7_494, 0), ["pendigits.tra", "pendigits.tes"]),
    "a9a": (_libsvm, ["a9a.gz", "a9a.t.gz"]),
    "svmguide1": (_libsvm, ["svmguide1", "svmguide1.t"]),
    "svmguide2": (_libsvm, ["svmguide2"]),
    "svmguide3": (_libsvm, ["svmguide3", "svmguide3.t"]),
    "heart": (_libsvm, ["heart_scale"]),
}
_BUNDLED = {
    "iris": datasets.load_iris,
    "cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}
_GENERATED = {
    "narrow-clean": partial(generated, 20_000, 6),
    "narrow-noisy": partial(generated, 8_000, 8, noise=0.2),
    "many-class": partial(generated, 10_000, 24, n_classes=20, noise=0.02),
    "wide-clean": partial(generated, 5_000, 400, n_classes=4),
    "wide-noisy": partial(generated, 4_000, 150, noise=0.2, n_informative=100),
}
NAMES = (*_FILES, "fashion-mnist", *_BUNDLED, *_GENERATED)


def load(name: str, options: Options) -> Dataset | None:
    """One of NAMES, unscaled, or None if its files are not there."""
    if name in _GENERATED:
        return _GENERATED[name](name=name)
    if name in _BUNDLED:
        return _dataset(name, *_shuffled(*_BUNDLED[name](return_X_y=True)))
    if name == "fashion-mnist":
        folder = options.fashion_mnist
        return _dataset(name, *_fashion_mnist(folder)) if folder.is_dir() else None
    read, files = _FILES[name]
    if options.data is None or not all((options.data / file).exists() for file in files):
        return None
    return _dataset(name, *read(*(options.data / file for file in files)))


def available(names: Iterable[str], options: Options) -> Iterator[Dataset]:
    """Those of the named sets that are there. "letter|many-class" is the first that is."""
    for choices in names:
        for name in choices.split("|"):
            if (dataset := load(name, options)) is not None:
                yield dataset
                break
