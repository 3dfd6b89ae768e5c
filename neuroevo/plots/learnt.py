"""What a metamodel has learnt."""

from collections import Counter, defaultdict

import networkx
import numpy as np
from matplotlib.figure import Figure

from metamodel import Metamodel, Network
from neuroevo.learning import fit_prior, history
from neuroevo.plots.style import FAINT, MADE, REAL, literal, panel
from neuroevo.prior import Prior
from neuroevo.racing import ranks
from neuroevo.run import Run

_GENES, _DRAWS = 12, 4000


def _short(name: str) -> str:
    return literal(name.replace("generator", "G").replace("discriminator", "D"), 40)


def depths(model: Metamodel) -> Figure:
    """How often the best genomes have each depth."""
    figure, axes = panel("hidden layers", "share of the best")
    width = 0.8 / len(model.schema.roles)
    for index, role in enumerate(model.schema.roles):
        shares: dict[int, float] = defaultdict(float)
        for key, share in model.depth_probabilities(None if model.paired else role).items():
            shares[key[index * model.paired]] += share
        places = np.array(list(shares)) + width * (index + 0.5) - 0.4
        axes.bar(
            places, list(shares.values()), width, color=(MADE, REAL)[index % 2], label=literal(role)
        )
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.legend(frameon=False, fontsize=8)
    return figure


def genes(model: Metamodel) -> Figure:
    """The genes on which the better fifth differs most from the rest, with the value it favours."""
    counts: dict[str, list[Counter[object]]] = {}
    for side, parts in enumerate((model.better, model.worse)):
        for part in parts:
            codes = part.sample(_DRAWS, np.random.default_rng(0), {})
            for (name, states), column in zip(part.schema.states.items(), codes.T, strict=True):
                gene = ".".join(word for word in name.split(".") if not word.isdigit())
                own = np.bincount(column[column >= 0], minlength=len(states)).tolist()
                counts.setdefault(gene, [Counter(), Counter()])[side].update(
                    dict(zip(states, own, strict=True))
                )
    rows = []
    for gene, (better, worse) in counts.items():
        lead = {
            s: better[s] / (better.total() or 1) - worse[s] / (worse.total() or 1) for s in better
        }
        favourite = str(max(lead, key=lead.__getitem__)).replace("from_", "from ")
        rows.append((sum(map(abs, lead.values())) / 2, _short(f"{gene}: {favourite}")))
    distances, names = zip(*sorted(rows)[-_GENES:], strict=True)
    figure, axes = panel("total variation, better against worse")
    axes.set_position((0.42, 0.15, 0.55, 0.81))
    axes.barh(range(len(names)), distances, color=MADE, tick_label=names)
    return figure


def network(model: Network) -> Figure:
    """A Bayesian network, with parents to the left of their children."""
    names = list(model.states)
    graph = networkx.DiGraph(
        (parent, child) for child, above in enumerate(model.parents) for parent in above
    )
    graph.add_nodes_from(range(len(names)))
    levels = {
        node: x for x, nodes in enumerate(networkx.topological_generations(graph)) for node in nodes
    }
    roots = [node for node, level in levels.items() if level == 0]
    order = list(
        dict.fromkeys(node for root in roots for node in networkx.dfs_preorder_nodes(graph, root))
    )
    places = {node: (levels[node], -row) for row, node in enumerate(order)}
    figure = Figure(figsize=(3.6, 0.3 + 0.16 * len(names)))
    widest = max(levels.values(), default=0)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.5, max(1.8 * widest, 10)), ylim=(-len(names), 1))
    axes.set_axis_off()
    elbows = [
        point
        for a, b in graph.edges
        for point in (places[a], (places[a][0], places[b][1]), places[b], (np.nan, np.nan))
    ]
    axes.plot(*np.reshape(elbows, (-1, 2)).T, color=FAINT, linewidth=1)
    axes.plot(*np.reshape(list(places.values()), (-1, 2)).T, "o", color=MADE, markersize=3.5)
    for node, (x, y) in places.items():
        axes.text(x + 0.25, y, _short(names[node]), size=7, va="center")
    return figure


def prediction(run: Run) -> Figure:
    """Places in the run's second half, against the scores of a metamodel of its first."""
    entries = history(run)
    half = len(entries) // 2
    model = Prior(fit_prior(run.space, [history(run, half)]), run.space)
    genomes, places, _ = zip(*entries[half:], strict=True)
    scores, order = model.score(genomes), ranks(places) / len(places)
    figure, axes = panel("metamodel's score, before training", "share of the half that did better")
    axes.plot(scores, order, ".", color=MADE, alpha=0.5, rasterized=len(scores) > 1000)
    axes.invert_yaxis()
    if np.ptp(scores) and np.ptp(order):
        agreement = -np.corrcoef(ranks(scores), order)[0, 1]
        axes.set_xlabel(f"{axes.get_xlabel()} (rank correlation {agreement:.2f})", size=9)
    return figure
