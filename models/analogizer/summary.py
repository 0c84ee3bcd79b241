"""What a model says about itself."""

from typing import TYPE_CHECKING

import numpy as np

from analogizer.knn.learner import KNN
from analogizer.replies import MachineSummary, ModelSummary

if TYPE_CHECKING:
    from analogizer.model import Model


def summarise(model: "Model") -> ModelSummary:
    record = model.record
    return ModelSummary(
        algorithm=record["params"]["algorithm"],
        params=record["params"],
        label=model.kept.label,
        classes=model.classes,
        columns=[column.summary() for column in model.columns],
        n_rows=record["n_rows"],
        n_support=len(model.indices),
        fit_seconds=record["fit_seconds"],
        scaling=model.encoder.describe(),
        machines=_machines(model),
        cv=record["cv"],
        search=record["search"],
        warnings=record["warnings"],
    )


@np.errstate(over="ignore")
def _machines(model: "Model") -> list[MachineSummary]:
    classes, order = model.classes, model.encoder.column_order()
    center, scale = model.encoder.center_and_scale()
    summaries = []
    for machine in () if isinstance(model.learner, KNN) else model.learner.machines:
        summary = MachineSummary(
            positive=classes[machine.positive],
            negative=None if machine.negative is None else classes[machine.negative],
            intercept=machine.intercept,
            scaled_intercept=machine.intercept,
            objective=machine.objective,
            kkt_gap=machine.kkt_gap,
            margin=machine.margin,
        )
        if machine.coef is not None and np.isfinite(coef := machine.coef / scale).all():
            summary["coef"] = coef[order].tolist()
            summary["intercept"] -= float(coef @ center)
        summaries.append(summary)
    return summaries
