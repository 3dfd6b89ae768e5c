"""What the plots share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from neuroevo.run import Run
from neuroevo.summary import figure_title

REAL, MADE, FAINT, ACCENT = "#52606d", "#1f77d0", "#b8c2cc", "#e8590c"


def literal(text: object, most: int = 28) -> str:
    """A user's text, shortened, with no dollar sign to start a formula."""
    shown = "".join(c if c.isprintable() else " " for c in str(text))
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def tidy(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8, length=2)
    return axes


def panel(x: str = "", y: str = "", height: float = 3.4) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.4, height))
    axes = tidy(figure.add_axes((0.14, 0.5 / height, 0.83, 1 - 0.62 / height)))
    axes.set_xlabel(x, size=9)
    axes.set_ylabel(y, size=9)
    return figure, axes


def spread_out(axes: Axes, which: str, values: Sequence[float]) -> None:
    """A logarithmic axis, if the values are positive and far apart."""
    if len(values) and min(values) > 0 and max(values) > 8 * min(values):
        axes.set(**{f"{which}scale": "log"})
        axis, decades = getattr(axes, f"{which}axis"), np.log10(max(values) / min(values))
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_locator(NullLocator())


def score_label(run: Run) -> str:
    return literal(figure_title(run, "score"), 50)
