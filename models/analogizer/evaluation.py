"""Score a model on labelled rows. Every row counts once."""

from typing import TYPE_CHECKING, Any

import numpy as np

from analogizer.errors import InvalidTable, OverLimit
from analogizer.features import some_of
from analogizer.learner import Floats, Indices
from analogizer.limits import Limits
from analogizer.replies import ClassScores, Evaluation
from analogizer.scores import label_scores, precision_recall_f1, roc_auc, tally
from analogizer.table import Coded, Table, label_text

if TYPE_CHECKING:
    from analogizer.model import Model


def evaluate(model: "Model", table: Table, limits: Limits) -> Evaluation:
    if table.labels is None or not (labelled := table.labels.codes >= 0).any():
        raise InvalidTable("No row has a label to compare with. Add labels.", ["labels"])
    y, unseen = _match_labels(table.labels, model.classes, limits)
    rows = None if labelled.all() else np.flatnonzero(labelled)
    X, warnings = model.encoder.encode(table, limits, rows)
    prediction = model.answer(X, warnings, limits=limits)
    classes = model.classes + unseen
    size = len(classes)
    counts = tally(y, prediction.codes, size)
    scores = label_scores(counts)
    confusion: Any = np.bincount(y * size + prediction.codes, minlength=size**2).reshape(size, size)
    scored_as_logs = prediction.probabilities is not None and not unseen
    own_values = prediction.decision_values[np.arange(len(y)), y] if scored_as_logs else None
    return Evaluation(
        n_rows=len(y),
        n_correct=int(counts[0].sum()),
        accuracy=scores["accuracy"],
        balanced_accuracy=scores["balanced_accuracy"],
        f1_macro=scores["f1_macro"],
        roc_auc=roc_auc(y, prediction.decision_values),
        log_loss=None if own_values is None else float(-own_values.mean()),
        classes=classes,
        confusion_matrix=confusion.tolist(),
        per_class=_per_class(classes, counts),
        unseen_labels=unseen,
        warnings=table.warnings + warnings + _warnings(model, unseen, table.n_rows - len(y)),
    )


def _match_labels(labels: Coded, classes: list[Any], limits: Limits) -> tuple[Indices, list[Any]]:
    """The labelled rows' codes, matched by text. Unseen labels follow the model's classes."""
    codes = labels.codes[labels.codes >= 0]
    known = {label_text(label): code for code, label in enumerate(classes)}
    lookup = np.zeros(len(labels.levels), dtype=np.int64)
    unseen: list[Any] = []
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        lookup[code] = known.get(label_text(labels.levels[code]), len(classes) + len(unseen))
        if lookup[code] >= len(classes):
            unseen.append(labels.levels[code])
    if len(unseen) > limits.max_classes:
        raise OverLimit(
            f"The rows have {len(unseen):,} labels that the model has never seen, such as "
            f"{some_of(unseen)}; the limit is {limits.max_classes:,}. Check the label column.",
            ["labels"],
        )
    return lookup[codes], unseen


def _per_class(classes: list[Any], counts: Floats) -> list[ClassScores]:
    lines = zip(classes, *precision_recall_f1(counts).tolist(), counts[1], strict=True)
    return [
        ClassScores(label=label, precision=precision, recall=recall, f1=f1, support=int(support))
        for label, precision, recall, f1, support in lines
    ]


def _warnings(model: "Model", unseen: list[Any], n_unlabelled: int) -> list[str]:
    warnings = []
    if unseen:
        warnings.append(
            f"The model has never seen the labels {some_of(unseen)}, so their rows count as "
            f"wrong. Its classes are {some_of(model.classes)}."
        )
    if n_unlabelled:
        warnings.append(f"Rows with no label were left out: {n_unlabelled:,}.")
    return warnings
