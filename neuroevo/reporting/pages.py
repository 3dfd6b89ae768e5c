"""What each kind of page holds. The templates escape all of it."""

import base64
import io
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from metamodel import Metamodel
from neuroevo import plots
from neuroevo.jobs import best_of
from neuroevo.learning import fit_prior, history
from neuroevo.plots.comparison import grouped, interval
from neuroevo.run import Run
from neuroevo.summary import SOURCES, figure_title, headline

SIGNATURE = '<meta name="generator" content="neuroevo-gan">'
MOST_LISTED = 10_000
_LEAST_TO_LEARN = 16
_NETWORKS = {"run": 3, "metamodel": 36}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("neuroevo.reporting"), autoescape=True, trim_blocks=True
)
_TEMPLATES.filters["number"] = lambda value: (
    "" if value is None or value != value else f"{value:.4g}"
)


def _picture(figure: Figure) -> str:
    """As an image, in which nothing can run. The browser draws its text, in any script."""
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": ""}
    with matplotlib.rc_context(settings), warnings.catch_warnings(action="ignore"):
        figure.savefig(svg := io.BytesIO(), format="svg", dpi=130, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _card(plot: Callable[[Any], Figure], subject: Any) -> tuple[str, str]:
    return " ".join(str(plot.__doc__).split()), _picture(plot(subject))


def _learnt(model: Metamodel, most: int) -> dict[str, Any]:
    roles: list[str | None] = [None] if model.paired else list(model.schema.roles)
    shares = [
        (s, role, key) for role in roles for key, s in model.depth_probabilities(role).items()
    ]
    networks = []
    for share, role, key in sorted(shares, key=lambda entry: -entry[0])[:most]:
        owners, depths = role or " and ".join(model.schema.roles), " and ".join(map(str, key))
        picture = _picture(plots.network(model.network(*key, role=role)))
        networks.append((f"{owners} of depth {depths}: {share:.0%}", picture))
    cards = [_card(plots.depths, model), _card(plots.genes, model)]
    return {"cards": cards, "networks": networks, "total": len(shares)}


def answer(run: Run) -> dict[str, Any]:
    figures = run.figures or {}
    return {
        "run": run,
        "headline": headline(run),
        "likeness": _card(plots.likeness, run),
        "architecture": _card(plots.architecture, run),
        "sources": [SOURCES[source] for source in figures.get("score", ())],
        "figures": {figure_title(run, name): row.values() for name, row in figures.items()},
    }


def fragment(run: Run) -> str:
    """The answer alone, for a notebook."""
    return _TEMPLATES.get_template("answer.html").render(answer(run))


def of_run(run: Run) -> str:
    values: dict[str, Any] = {"title": run.path.resolve().name, "lines": run.log[:MOST_LISTED]}
    if best_of(run.log) is not None:
        drawn = [plots.curves]
        if run.settings["strategy"] is not None:
            drawn = [plots.progress, plots.front, plots.curves, plots.lineage]
            drawn += [plots.species] * any(line.role for line in run.log)
        values |= answer(run) | {"cards": [_card(plot, run) for plot in drawn]}
        values["lines"] = sorted(run.log, key=lambda line: line.loss)[:MOST_LISTED]
        entries = history(run)
        early = run.log[: len(entries) // 2]
        if len(entries) >= _LEAST_TO_LEARN and any(line.score is not None for line in early):
            values["learnt"] = _learnt(fit_prior(run.space, [entries]), _NETWORKS["run"])
            values["learnt"]["cards"].append(_card(plots.prediction, run))
    return _TEMPLATES.get_template("run.html").render(values, total=len(run.log))


def of_metamodel(model: Metamodel) -> str:
    values = {"learnt": _learnt(model, _NETWORKS["metamodel"]), "mode": model.most_probable()}
    template = _TEMPLATES.get_template("metamodel.html")
    return template.render(values, title="Metamodel", notes=model.notes)


def _comparison(runs: Sequence[Run]) -> dict[str, Any]:
    from scipy.stats import mannwhitneyu

    tested, groups = all(run.figures for run in runs), grouped(runs)

    def score(run: Run) -> float | None:
        return run.figures["score"]["model"] if tested and run.figures else run.best.score

    scores = {name: list(map(score, members)) for name, members in groups.items()}
    pairs = list(itertools.combinations((name for name in groups if len(groups[name]) > 1), 2))
    return {
        "title": f"{runs[0].name}: {figure_title(runs[0], 'score')}",
        "card": _card(plots.groups, runs),
        "split": "test" if tested else "validation",
        "groups": [(name, len(own), *interval(own)) for name, own in scores.items()],
        "tests": [
            (a, b, min(len(pairs) * mannwhitneyu(scores[a], scores[b]).pvalue, 1)) for a, b in pairs
        ],
        "runs": [(name, run) for name, members in groups.items() for run in members],
    }


def of_runs(runs: Sequence[Run]) -> str:
    """Scores are compared only where the data and the oracle are the same."""
    comparable: dict[object, list[Run]] = {}
    for run in runs:
        comparable.setdefault((run.settings["data"], str(run.best.oracle)), []).append(run)
    parts = list(map(_comparison, comparable.values()))
    return _TEMPLATES.get_template("runs.html").render(title=f"{len(runs)} runs", comparisons=parts)
