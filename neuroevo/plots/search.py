"""How a search went."""

from collections import Counter

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from autogan.genome import ROLES
from neuroevo.jobs import Evaluation
from neuroevo.plots.style import ACCENT, FAINT, MADE, literal, panel, score_label, spread_out, tidy
from neuroevo.run import Run

_CURVES, _ANCESTORS = 40, 14


def _scored(run: Run) -> tuple[list[Evaluation], np.ndarray]:
    lines = [line for line in run.log if line.score is not None]
    return lines, np.array([line.score for line in lines])


def best_so_far(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The seconds spent at each scored line, and the best score by then."""
    spent = np.cumsum([line.seconds for line in run.log])[[e.score is not None for e in run.log]]
    better = np.maximum if run.best.higher_is_better else np.minimum
    return spent, better.accumulate(_scored(run)[1])


def progress(run: Run) -> Figure:
    """The best score against compute, over every candidate."""
    (figure, axes), (spent, best) = panel("seconds of training", score_label(run)), best_so_far(run)
    lines, scores = _scored(run)
    final = np.array([line.phase == "final" for line in lines])
    axes.plot(spent, scores, ".", color=FAINT, markersize=4, rasterized=len(lines) > 1000)
    axes.plot(spent[final], scores[final], "o", color=ACCENT, markersize=4, label="finalists")
    axes.step(spent, best, where="post", color=MADE, label="best so far")
    spread_out(axes, "y", scores.tolist())
    axes.legend(frameon=False, fontsize=8, loc="upper right")
    return figure


def front(run: Run) -> Figure:
    """Quality against the cost of an iteration, with those that none beats on both."""
    (figure, axes), (lines, scores) = panel("MFLOP an iteration", score_label(run)), _scored(run)
    costs, kept = [line.cost / 1e6 for line in lines], list[Evaluation]()
    for line in sorted(lines, key=lambda line: (line.cost, line.loss)):
        if not kept or line.loss < kept[-1].loss:
            kept.append(line)
    axes.plot(costs, scores, ".", color=FAINT, markersize=4, rasterized=len(lines) > 1000)
    points = np.array([(line.cost / 1e6, line.score) for line in kept]).T
    axes.step(*points, "o-", where="post", color=MADE, markersize=4)
    spread_out(axes, "x", costs)
    spread_out(axes, "y", scores.tolist())
    return figure


def curves(run: Run) -> Figure:
    """Trainings from best to worst, up to where they stopped. A dot marks the snapshot kept."""
    figure, axes = panel("iteration", score_label(run))
    ranked = sorted(_scored(run)[0], key=lambda line: (line is not run.best, line.loss))
    shown = ranked[:: -(-len(ranked) // _CURVES)]
    paths = [np.array(line.curve, float) for line in shown]
    axes.add_collection(LineCollection(paths[1:], colors=FAINT, linewidths=0.8))
    axes.plot(*paths[0].T, color=ACCENT, label="the model")
    kept = np.array([(line.best_iteration, line.score) for line in shown]).T
    axes.scatter(kept[0], kept[1], s=12, c=[ACCENT] + [MADE] * (len(shown) - 1), zorder=3)
    iterations, scores = np.vstack(paths).T
    spread_out(axes, "x", iterations.tolist())
    spread_out(axes, "y", scores[np.isfinite(scores)].tolist())
    axes.legend(frameon=False, fontsize=8, loc="upper right")
    return figure


def lineage(run: Run) -> Figure:
    """The winner's latest ancestors, by first parents."""
    line = [run.best]
    while line[-1].parents and len(line) < _ANCESTORS:
        line.append(run.log[line[-1].parents[0]])
    figure, axes = panel(score_label(run))
    axes.set_position((0.42, 0.15, 0.55, 0.81))
    axes.plot(
        np.array([e.score for e in line], float), range(len(line)), "o-", color=MADE, markersize=4
    )
    axes.set_yticks(range(len(line)), [f"{literal(e.operator)}  #{e.id}" for e in line])
    return figure


def species(run: Run) -> Figure:
    """In coevolution, each species' share of the pairings. A species is named by a depth."""
    figure = Figure(figsize=(5.4, 3.4))
    both = figure.subplots(
        2, sharex=True, gridspec_kw={"left": 0.14, "right": 0.85, "top": 0.97, "bottom": 0.15}
    )
    for axes, role in zip(both, ROLES, strict=True):
        counts = Counter(
            (line.species or 0, line.generation) for line in run.log if line.role == role
        )
        names, generations = (sorted({key[axis] for key in counts}) for axis in range(2))
        tidy(axes).set_ylabel(role, size=9)
        if counts:
            table = np.array([[counts[name, at] for at in generations] for name in names])
            colours = [f"C{name - 1}" for name in names]
            axes.stackplot(
                generations, table / table.sum(0), labels=names, colors=colours, step="mid"
            )
            axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    both[1].set_xlabel("generation", size=9)
    both[1].xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
