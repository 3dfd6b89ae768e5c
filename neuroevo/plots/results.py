"""What a run found: its samples beside real data, and its architecture."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from autogan.architecture import Stage, network_stages
from autogan.genome import ROLES
from autogan.tables.columns import Column
from neuroevo.export import image_grid
from neuroevo.plots.style import MADE, REAL, literal, tidy
from neuroevo.preview import LEVELS, Preview, shares
from neuroevo.run import Run

_SAMPLES, _ACROSS = 5000, 4


def _column(run: Run, index: int) -> Column:
    modelled = [column for column in run.model.form.columns or () if column.is_modelled]
    return modelled[index] if modelled else Column(f"x{index}", "continuous", "float64")


def _pair(height: float) -> tuple[Figure, Any]:
    figure = Figure(figsize=(11, height))
    margins = {"left": 0.06, "right": 0.99, "bottom": 0.45 / height, "top": 1 - 0.35 / height}
    both = figure.subplots(1, 2, sharex=True, sharey=True, gridspec_kw={**margins, "wspace": 0.06})
    for axes, title in zip(both, ("Real", "Generated"), strict=True):
        axes.set_title(title, size=11)
    return figure, both


def _images(run: Run, preview: Preview) -> Figure:
    real, labels = np.array(preview["images"]), preview["labels"] and np.array(preview["labels"])
    made = run.model.generate(len(real), labels, 0)
    grids = [image_grid(run.model, rows, labels, min(len(real), 8)) for rows in (real, made)]
    figure, both = _pair(0.8 + min(5 * len(grids[0]) / grids[0].shape[1], 6))
    for axes, grid in zip(both, grids, strict=True):
        axes.imshow(grid, interpolation="none")
        axes.set_axis_off()
    return figure


def _points(run: Run, preview: Preview) -> Figure:
    real, (figure, both) = np.array(preview["points"]), _pair(4.8)
    made = run.model.draw(len(real), None, 0)[0][:, preview["of"]]
    x, y = (literal(_column(run, index).name) for index in preview["of"])
    for axes, points, colour in zip(both, (real, made), (REAL, MADE), strict=True):
        tidy(axes).plot(*points.T, ".", markersize=3, color=colour, alpha=0.6)
        axes.set_xlabel(x, size=9)
    both[0].set_ylabel(y, size=9)
    return figure


def _spelled(column: Column, numbers: Any) -> list[str]:
    if column.kind in ("continuous", "integer"):
        shown = np.ceil(numbers) if column.kind == "integer" else numbers
        return [f"{number:.4g}" for number in shown]
    values = column.values(np.round(numbers))
    return [str(value)[:10] if column.kind == "date" else literal(value, 12) for value in values]


def _histogram(axes: Axes, column: Column, description: dict[str, Any], made: list[float]) -> None:
    real = description["shares"]
    bounds = np.arange(len(real) + bool(real[-1] or made[-1])) - 0.5
    axes.stairs(real[: len(bounds) - 1], bounds, fill=True, color=REAL, alpha=0.3, label="real")
    axes.stairs(made[: len(bounds) - 1], bounds, color=MADE, linewidth=1.5, label="generated")
    if "levels" in description:
        names = dict(enumerate(_spelled(column, description["levels"])))
    else:
        edges, ticks = np.array(description["edges"]), np.array([0, 0.42, 0.84]) * (len(real) - 1)
        spelled = _spelled(column, np.interp(ticks, range(len(edges)), edges))
        names = dict(zip(ticks - 0.5, spelled, strict=True))
    if len(bounds) > len(real):
        names[len(real) - 1] = "rest" if len(names) >= LEVELS else "none"
    style: Any = {"size": 7, "va": "top", "ha": "center", "transform": axes.get_xaxis_transform()}
    if len(names) * max(map(len, names.values()), default=0) > 32:
        style |= {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    for tick, name in names.items():
        axes.text(tick, -0.04, name, **style)
    axes.set_axis_off()
    axes.set_title(literal(column.name), size=9, pad=2)


def _columns(run: Run, preview: Preview) -> Figure:
    made, down = run.model.draw(_SAMPLES, None, 0)[0], math.ceil(len(preview["of"]) / _ACROSS)
    figure = Figure(figsize=(11, height := 1.7 * down + 0.4))
    margins = {"left": 0.04, "right": 0.99, "bottom": 0.55 / height, "top": 1 - 0.5 / height}
    grid = figure.add_gridspec(down, _ACROSS, hspace=0.8, **margins)
    for cell, index, description in zip(grid, preview["of"], preview["columns"], strict=False):  # type: ignore[call-overload]
        axes = figure.add_subplot(cell)
        _histogram(axes, _column(run, index), description, shares(made[:, index], description))
    figure.legend(*axes.get_legend_handles_labels(), loc="upper center", ncols=2, frameon=False)
    return figure


def likeness(run: Run) -> Figure:
    """Real data beside the model's samples."""
    preview = run.preview
    plot = _images if "images" in preview else _points if "points" in preview else _columns
    return plot(run, preview)


def _box(stage: Stage) -> str:
    shape = stage.target
    return str(shape.size) if shape.positions == 1 else "×".join(map(str, shape))


def architecture(run: Run) -> Figure:
    """Each layer's output, with the step that makes it."""
    model, figure = run.model, Figure(figsize=(11, 2.6))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 2))
    axes.set_axis_off()
    for y, role, colour in zip((1.5, 0.5), ROLES, (MADE, REAL), strict=True):
        stages = network_stages(model.genome, model.layout, role)
        boxes = [[_box(stages[0]._replace(target=stages[0].source)), "noise" if y > 1 else "data"]]
        for stage in stages:
            if stage.kind == "product":
                step = "{} {}/{}".format(*stage.window) if stage.window else "dense"
                boxes.append([_box(stage), step])
            elif stage.kind == "normalise":
                boxes[-1].append("batch norm")
            elif stage.kind == "dropout":
                boxes[-1].append(f"dropout {stage.rate:g}")
            boxes[-1] += {name for name, _ in stage.activations} - {"identity"}
        places = 0.12 + 0.88 * (np.arange(len(boxes)) + 0.5) / len(boxes)
        axes.text(0.005, y, role, size=10, weight="bold", color=colour, va="center")
        axes.plot(places[[0, -1]], [y, y], color=colour, linewidth=1)
        frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": colour}
        for x, lines in zip(places, boxes, strict=True):
            size = min(9, 70 / len(boxes))
            axes.text(x, y, "\n".join(lines), size=size, ha="center", va="center", bbox=frame)
    return figure
