"""Several runs, grouped by all that they share but the seed."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuroevo.plots.search import best_so_far
from neuroevo.plots.style import literal, panel, score_label
from neuroevo.run import Run


def _flat(settings: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(settings, dict):
        return {prefix.lstrip("."): settings if isinstance(settings, str) else json.dumps(settings)}
    return {
        k: v for key, part in settings.items() for k, v in _flat(part, f"{prefix}.{key}").items()
    }


def grouped(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Each group is named by the settings in which the groups differ."""
    settings = [_flat(run.settings | {"seed": None}) for run in runs]
    varied = [
        key
        for key in sorted(set().union(*settings), key=lambda k: (k.count("."), k))
        if len({own.get(key) for own in settings}) > 1
    ]
    members: dict[tuple[str | None, ...], list[Run]] = {}
    for run, own in zip(runs, settings, strict=True):
        members.setdefault(tuple(map(own.get, varied)), []).append(run)
    names = [
        ", ".join(
            f"{key.rpartition('.')[2]} {str(value)[:12]}"
            for key, value in list(zip(varied, values, strict=True))[:3]
        )
        for values in members
    ]
    return {
        f"{n}. {name or 'all runs'}": own
        for n, (name, own) in enumerate(zip(names, members.values(), strict=True), 1)
    }


def interval(values: Any) -> tuple[Any, Any]:
    """The mean over the first axis, and half the width of its 95% t interval."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return np.mean(values, 0), np.nan * np.mean(values, 0)
    error = np.std(values, 0, ddof=1) / len(values) ** 0.5
    return np.mean(values, 0), stdtrit(len(values) - 1, 0.975) * error


def groups(runs: Sequence[Run]) -> Figure:
    """Each group's mean best score against compute, with 95% intervals over its seeds."""
    (figure, axes), means = panel("seconds of training", score_label(runs[0]), 4), []
    figure.set_figwidth(9)
    for name, members in grouped(runs).items():
        paths = [best_so_far(run) for run in members]
        first, last = max(spent[0] for spent, _ in paths), max(spent[-1] for spent, _ in paths)
        moments = np.linspace(first, last, 200)
        mean, half = interval(
            [best[spent.searchsorted(moments, "right") - 1] for spent, best in paths]
        )
        axes.plot(moments, mean, label=literal(name, 60))
        axes.fill_between(moments, mean - half, mean + half, alpha=0.15)
        means += mean.tolist()
    margin = 0.15 * (np.ptp(means) or 1)
    axes.set_ylim(min(means) - margin, max(means) + margin)
    axes.legend(frameon=False, fontsize=8)
    return figure
