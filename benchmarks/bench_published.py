"""The Fashion-MNIST accuracies of Xiao, Rasul and Vollgraf (2017, table 3), on all 60,000 rows."""

import time
from collections.abc import Iterator

from analogizer.warmup import warm_up
from benchmarks import datasets
from benchmarks.measuring import Figure, Record, WrongAnswer
from benchmarks.model_cases import fitted, table_of
from benchmarks.options import Options

# The paper rounds to a tenth of a point. Both models here score above it, by less than a point.
_BELOW, _ABOVE = 0.001, 0.01
PUBLISHED = {
    "RBF SVM": (0.897, {"C": 10, "gamma": 1 / 784}),
    "kNN": (0.854, {"algorithm": "knn", "k": 5, "metric": "manhattan", "weights": "distance"}),
}


def run(options: Options) -> Iterator[Record]:
    for data in datasets.available([] if options.quick else ["fashion-mnist"], options):
        warm_up(fitting=True)
        training, test = table_of(data), table_of(data, test=True)
        for name, (published, fields) in PUBLISHED.items():
            start = time.perf_counter()
            accuracy = fitted(training, **fields).evaluate(test)["accuracy"]
            note = f"{accuracy:.2%} right; published: {published:.1%}"
            if not -_BELOW <= accuracy - published <= _ABOVE:
                raise WrongAnswer(f"{name} on {data.title}: {note}.")
            seconds = time.perf_counter() - start
            yield Figure("Fit and evaluate", f"{name}, {data.title}", seconds, note=note)
