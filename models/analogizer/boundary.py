"""A model's answers on a grid, with its kept rows placed on the same axes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from analogizer.errors import InvalidInput
from analogizer.explanation import identify
from analogizer.features import CENTER, FILL, HIGH, LOW, SCALE, Encoder, some_of
from analogizer.learner import Floats
from analogizer.limits import DEFAULT_LIMITS
from analogizer.plane import Plane
from analogizer.replies import Axis, Boundary

if TYPE_CHECKING:
    from analogizer.model import Model

MAX_RESOLUTION = 256
_MOST_VALUES = 1 << 20
_MOST_GRID_CELLS = 1 << 24
_MOST_POINTS = 2000
_PADDING = 0.1


@dataclass(frozen=True)
class _Frame:
    """The grid point (u, v) is `origin` + (u · directions[0] + v · directions[1]), encoded.

    An axis's own coordinate is u · scale + center. There may be only one axis.
    """

    view: Literal["whole", "slice", "projection"]
    axes: list[Axis]
    origin: Floats
    directions: Floats
    low: Floats
    high: Floats
    center: Floats
    scale: Floats
    held: dict[str, Any]


def draw(model: "Model", x: str | None, y: str | None, resolution: int) -> Boundary:
    if not 2 <= resolution <= MAX_RESOLUTION:
        raise InvalidInput(f"resolution must be from 2 to {MAX_RESOLUTION}.", ["resolution"])
    frame = _choose_frame(model, x, y)
    most = min(_MOST_VALUES // len(model.classes), _MOST_GRID_CELLS // model.encoder.width)
    side, warnings = max(2, min(resolution, math.isqrt(most))), []
    if side < resolution:
        warnings.append(f"The resolution was lowered to {side}, to bound the reply and the work.")
    padding = np.where(frame.high > frame.low, _PADDING * (frame.high - frame.low), 1.0)
    ticks = np.linspace(frame.low - padding, frame.high + padding, side, axis=1)
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(ticks))
    with_machines = 0 < model.n_machines * len(grid) <= _MOST_VALUES
    if model.n_machines and not with_machines:
        warnings.append("There are too many machine values to send. Lower the resolution for them.")
    X = (grid - frame.center) / frame.scale @ frame.directions
    X += frame.origin
    prediction = model.answer(X, [], machines=with_machines)
    for axis, values in zip(frame.axes, ticks.tolist(), strict=True):
        axis["values"] = values

    def gridded(values: Floats | None) -> Any:
        return None if values is None else values.reshape(-1, side, values.shape[1])

    return Boundary(
        view=frame.view,
        x=frame.axes[0],
        y=frame.axes[1] if len(frame.axes) > 1 else None,
        held=frame.held,
        classes=model.classes,
        labels=[prediction.labels[start : start + side] for start in range(0, len(grid), side)],
        decision_values=gridded(prediction.decision_values),
        machine_values=gridded(prediction.machine_values),
        points=_points(model, frame),
        n_support=len(model.indices),
        warnings=warnings,
    )


def _choose_frame(model: "Model", x: str | None, y: str | None) -> _Frame:
    encoder = model.encoder
    if model.plane is None:
        raise InvalidInput("A precomputed matrix has no features to draw a boundary over.")
    if x is None and y is None:
        if encoder.width == encoder.n_numbers <= 2:
            return _feature_frame(encoder, list(range(encoder.width)))
        return _principal_frame(model.plane)
    names = encoder.number_names
    for field, name in ("x", x), ("y", y):
        if name not in names and not (field == "y" and name is None and len(names) == 1):
            fault = "is missing" if name is None else f"must name a numeric feature, not {name!r}"
            raise InvalidInput(
                f"{field} {fault}. Choose x and y from "
                f"{some_of(names) or 'none'}, or give neither for the principal axes.",
                [field],
            )
    if x == y:
        raise InvalidInput(f"x and y are both {x!r}. Choose two different features.", ["y"])
    return _feature_frame(encoder, [names.index(name) for name in (x, y) if name is not None])


def _feature_frame(encoder: Encoder, chosen: list[int]) -> _Frame:
    """Other numbers are held at their median, and categories at their commonest value."""
    stats, names = encoder.stats, encoder.number_names
    origin, directions = np.zeros(encoder.width), np.zeros((len(chosen), encoder.width))
    origin[: encoder.n_numbers] = (stats[FILL] - stats[CENTER]) / stats[SCALE]
    origin[list(encoder.starts.values())] = encoder.one_hot
    origin[chosen], directions[range(len(chosen)), chosen] = 0.0, 1.0
    fills = enumerate(zip(names, stats[FILL].tolist(), strict=True))
    held = {name: fill for position, (name, fill) in fills if position not in chosen}
    held |= {name: levels[0] for name, levels in encoder.categories().items()}
    axes = [Axis(name=names[position], values=[]) for position in chosen]
    low, high, center, scale = stats[[LOW, HIGH, CENTER, SCALE]][:, chosen]
    view: Literal["whole", "slice"] = "slice" if held else "whole"
    return _Frame(view, axes, origin, directions, low, high, center, scale, held)


def _principal_frame(plane: Plane) -> _Frame:
    low, high, shares = plane.spans.T
    axes = [
        Axis(name=f"principal axis {number}", values=[], explained_variance=share)
        for number, share in enumerate(shares.tolist(), 1)
    ]
    return _Frame(
        "projection", axes, plane.mean, plane.axes, low, high, np.zeros(2), np.ones(2), {}
    )


def _points(model: "Model", frame: _Frame) -> list[Any]:
    """Every kept row, or an even selection of them."""
    total = len(model.indices)
    positions = np.linspace(0, total - 1, min(total, _MOST_POINTS)).round().astype(np.int64)
    X = model.encoder.encode(model.kept, DEFAULT_LIMITS, positions)[0]
    places = (X - frame.origin) @ frame.directions.T * frame.scale + frame.center
    points = identify(model, positions)
    for point, place in zip(points, places.tolist(), strict=True):
        point["x"], point["y"] = place if len(place) == 2 else (place[0], 0.0)
    return points
