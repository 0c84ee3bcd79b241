import numpy as np
from sklearn.datasets import make_classification

from analogizer.spec import inherit
from analogizer.table import from_json
from analogizer.training import train


def table_of(rows, labels, **extras):
    payload = {"rows": rows, "labels": labels, **extras}
    return from_json(
        {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in payload.items()}
    )


def fit(rows, labels, table=None, **fields):
    """Train on the rows. `table` holds the JSON table's other keys, such as weights."""
    return train(table_of(rows, labels, **(table or {})), inherit({}, fields))


def blobs(n_rows=120, n_classes=3, n_features=4, seed=0, **options):
    """Overlapping classes, in columns of unlike scales and offsets."""
    X, y = make_classification(
        n_rows,
        n_features,
        n_informative=n_features,
        n_redundant=0,
        n_classes=n_classes,
        n_clusters_per_class=1,
        random_state=seed,
        **options,
    )
    return X * 3.0 ** (np.arange(n_features) % 5) + 10 * np.arange(n_features), y


def mixed(n_rows=90, seed=0):
    """Records with a category between two numbers, some missing cells, and their labels."""
    X, y = blobs(n_rows, n_features=3, seed=seed)
    colours = np.array(["red", "green", "blue", None])[np.digitize(X[:, 2], [10, 25, 35])]
    rows = [
        {"size": None if i % 11 == 0 else a, "colour": colour, "mass": b}
        for i, ((a, b, _), colour) in enumerate(zip(X.tolist(), colours.tolist(), strict=True))
    ]
    return rows, ["abc"[code] for code in y]
