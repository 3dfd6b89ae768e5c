"""Mutual information, and the two skeletons learnt from it, as bnlearn defines them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from networkx import Graph
    from pandas import DataFrame

Matrix = NDArray[np.float64]
Edges = list[tuple[int, int]]
Sizes = NDArray[np.intp]

MAX_PARENTS = 2
_DECIMALS = 12  # Rounding keeps true ties tied.
_CHUNK = 8192
_PAIRS_FOR_A_MEDIAN = 15


def pair_counts(codes: NDArray[Any], sizes: Sizes) -> Matrix:
    """Joint counts of every two states of any variables. Negative codes count nowhere."""
    total = int(sizes.sum())
    starts = np.cumsum(sizes) - sizes
    counts = np.zeros((total, total))
    for first in range(0, len(codes), _CHUNK):
        chunk = codes[first : first + _CHUNK]
        one_hot = np.zeros((len(chunk), total + 1), np.float32)
        places = np.where(chunk < 0, total, chunk + starts)
        one_hot.ravel()[places + (total + 1) * np.arange(len(chunk))[:, None]] = 1
        counts += (one_hot.T @ one_hot)[:total, :total]
    return counts


def information(counts: Matrix, sizes: Sizes) -> Matrix:
    """Plug-in mutual information in nats between all variables, with 0 on the diagonal."""
    starts = np.cumsum(sizes) - sizes

    def x_log_x(x: Matrix) -> Matrix:
        return x * np.log(np.maximum(x, 1e-300))

    margins = np.add.reduceat(counts, starts, axis=0)
    totals = np.add.reduceat(margins, starts, axis=1)
    joint = np.add.reduceat(np.add.reduceat(x_log_x(counts), starts, axis=0), starts, axis=1)
    single = np.add.reduceat(x_log_x(margins), starts, axis=1)
    nats = (joint + x_log_x(totals) - single - single.T) / np.maximum(totals, 1e-300)
    upper = np.triu(nats.round(_DECIMALS).clip(0), 1)
    result: Matrix = upper + upper.T
    return result


def inflation(counts: Matrix, sizes: Sizes) -> float:
    """How many rows are worth one independent row, at least 1.

    A search's individuals are relatives, which makes all genes look dependent. Most pairs of genes
    are not, so the median G statistic per degree of freedom measures it, as in genomic control.
    """
    starts = np.cumsum(sizes) - sizes
    totals = np.add.reduceat(np.add.reduceat(counts, starts, axis=0), starts, axis=1)
    freedom = np.add.reduceat(counts.diagonal() > 0, starts) - 1
    degrees = np.triu(np.outer(freedom.clip(0), freedom.clip(0)) * (totals > 0), 1)
    ratios = (2 * totals * information(counts, sizes))[degrees > 0] / degrees[degrees > 0]
    return max(float(np.median(ratios)), 1.0) if len(ratios) >= _PAIRS_FOR_A_MEDIAN else 1.0


def chow_liu_edges(nats: Matrix) -> Edges:
    """A spanning tree of greatest information (Prim), pointing away from the first variable."""
    outside = np.ones(len(nats), bool)
    link, parent = np.full(len(nats), -1.0), np.zeros(len(nats), np.intp)
    edges, node = [], 0
    for _ in range(len(nats) - 1):
        outside[node], link[node] = False, -1
        closer = outside & (nats[node] > link)
        link[closer], parent[closer] = nats[node, closer], node
        node = int(link.argmax())
        edges.append((int(parent[node]), node))
    return edges


def aracne_edges(nats: Matrix) -> Edges:
    """Pairs that are not the strictly weakest side of a triangle, pointing to the later variable.

    bnlearn also keeps pairs with no information at all, which links a constant to everything.
    """
    detour = np.array([np.minimum(row, nats).max(1) for row in nats]).reshape(nats.shape)
    kept = np.triu((nats >= detour) & (nats > 0), 1)
    return [(int(i), int(j)) for i, j in np.argwhere(kept)]


STRUCTURES: dict[str, Callable[[Matrix], Edges]] = {
    "chow-liu": chow_liu_edges,
    "aracne": aracne_edges,
}


def check_structure(structure: str) -> None:
    if structure not in STRUCTURES:
        raise ValueError(f"Unknown structure {structure!r}. Choose from {', '.join(STRUCTURES)}.")


def learn_parents(nats: Matrix, structure: str) -> list[tuple[int, ...]]:
    """Each variable's parents: the strongest few, and none that tells it nothing."""
    parents: list[list[int]] = [[] for _ in nats]
    for parent, child in sorted(STRUCTURES[structure](nats), key=lambda edge: -nats[edge]):
        if nats[parent, child] > 0 and len(parents[child]) < MAX_PARENTS:
            parents[child].append(parent)
    return [tuple(chosen) for chosen in parents]


def _frame_information(frame: DataFrame) -> Matrix:
    if not frame.size or not frame.columns.is_unique:
        raise ValueError("The DataFrame needs at least one row, and columns with different names.")
    codes = np.stack([column.factorize()[0] for _, column in frame.items()], axis=1)
    if codes.min() < 0:
        name = frame.columns[codes.min(0).argmin()]
        raise ValueError(f"Column {name!r} has missing values. Fill them or drop those rows.")
    sizes = codes.max(0) + 1
    if sizes.sum() > 8192:
        name = frame.columns[sizes.argmax()]
        raise ValueError(f"The columns have over 8,192 states in all. Bin {name!r}, the largest.")
    return information(pair_counts(codes, sizes), sizes)


def _graph(frame: DataFrame, structure: str) -> Graph[Any]:
    import networkx

    nats, names = _frame_information(frame), list(frame.columns)
    graph: Graph[Any] = networkx.Graph()
    graph.add_nodes_from(names)
    edges = STRUCTURES[structure](nats)
    graph.add_weighted_edges_from((names[i], names[j], float(nats[i, j])) for i, j in edges)
    return graph


def mutual_information(frame: DataFrame) -> DataFrame:
    """Mutual information in nats between every two categorical columns."""
    import pandas

    return pandas.DataFrame(_frame_information(frame), frame.columns, frame.columns)


def chow_liu(frame: DataFrame) -> Graph[Any]:
    """The Chow-Liu tree of categorical columns. An edge's `weight` is its mutual information."""
    return _graph(frame, "chow-liu")


def aracne(frame: DataFrame) -> Graph[Any]:
    """ARACNE's skeleton of categorical columns. An edge's `weight` is its mutual information."""
    return _graph(frame, "aracne")
