"""Choose among candidates by cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from analogizer.errors import AnalogizerError
from analogizer.limits import Limits
from analogizer.monitor import Monitor
from analogizer.replies import CandidateResult, CrossValidation, SearchSummary
from analogizer.spec import FitSpec
from analogizer.training.checks import feasible_candidates
from analogizer.training.folds import Folds, Scorecard
from analogizer.training.grids import auto_grid

Chosen = dict[str, Any]


@dataclass(frozen=True)
class Search:
    summary: SearchSummary
    best_scores: CrossValidation
    warnings: list[str]


def run_search(folds: Folds, spec: FitSpec, monitor: Monitor, limits: Limits) -> Search:
    """Of candidates with equal scores, the first wins."""
    grid = spec.grid or auto_grid(spec, folds, limits)
    candidates, refusals = feasible_candidates(folds.sample, spec, grid, limits)
    score_all = partial(_score_all, folds, spec, candidates, refusals, monitor)
    # Even if every candidate used up its share, half the time would be left for the others' folds.
    share = monitor.seconds_left() / (2 * len(candidates))
    outcomes = score_all(min(share, _ample_seconds(folds)))
    if all(isinstance(outcome, AnalogizerError) for outcome in outcomes):
        outcomes = score_all(share)
    results, best = [], None
    for chosen, outcome in zip(candidates, outcomes, strict=True):
        if isinstance(outcome, AnalogizerError):
            results.append(CandidateResult(params=chosen, score=None, error=outcome.detail))
            continue
        score = outcome[spec.scoring]
        results.append(CandidateResult(params=chosen, score=score))
        if best is None or score > best[0]:
            best = score, chosen, outcome
    errors = [outcome for outcome in outcomes if isinstance(outcome, AnalogizerError)]
    if best is None:
        detail = f"No candidate of the search could be fitted. {errors[0].detail}"
        raise type(errors[0])(detail, ["search"])
    summary = SearchSummary(
        scoring=spec.scoring, best_params=best[1], best_score=best[0], results=results
    )
    passed_over = (
        f"{len(errors)} of {len(candidates)} candidates could not be fitted, and were passed "
        "over. search.results says why."
    )
    return Search(summary, best[2], [passed_over] if errors else [])


def _ample_seconds(folds: Folds) -> float:
    """Some hundred times what an ordinary fit of one fold takes."""
    n_rows, width = len(folds.sample.y), folds.sample.table.numbers.shape[1]
    return 5.0 + 2e-9 * n_rows**2 * (width + 100)


def _score_all(
    folds: Folds,
    spec: FitSpec,
    candidates: list[Chosen],
    refusals: Mapping[int, AnalogizerError],
    monitor: Monitor,
    seconds: float,
) -> list[CrossValidation | AnalogizerError]:
    params = [spec.params(chosen) for chosen in candidates]
    cards = [Scorecard(folds, spec.scoring == "roc_auc") for _ in candidates]
    failures = dict(refusals)

    def score_fold(fold: int, part: Monitor) -> None:
        # A candidate that has failed once is out, and costs the later folds nothing.
        alive = [position for position in range(len(params)) if position not in failures]
        for at, outcome in folds.decide(fold, [params[i] for i in alive], part, seconds):
            if isinstance(outcome, AnalogizerError):
                failures[alive[at]] = outcome
            else:
                cards[alive[at]].add(fold, outcome)

    folds.each(score_fold, monitor)
    return [failures.get(position) or card.scores() for position, card in enumerate(cards)]
