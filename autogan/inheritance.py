"""A parent's trained network, carried over to a mutated child.

Widening keeps the function, as in NASH (Elsken et al., 2017): new units get random incoming and
zero outgoing weights. So does deepening, with an identity, if the new layer is no narrower, keeps
the map's sides, and has an activation that leaves its input unchanged. Elsewhere a layer keeps what
still fits.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from autogan.architecture import Layout, Stage, matrices, network_stages
from autogan.genome import Genome, Layer
from autogan.simd.vector import Floats
from autogan.state import AVERAGE, WEIGHTS, NetworkState

_Part = tuple[Stage, Floats]


def _by_layer(stages: Sequence[Stage], weights: Floats) -> list[dict[str, _Part]]:
    """What precedes the first layer, then each layer's stages by kind, the output's included."""
    layers: list[dict[str, _Part]] = [{}]
    for stage, matrix in zip(stages, matrices(stages, weights), strict=True):
        if stage.kind == "product":
            layers.append({})
        layers[-1][stage.kind] = stage, matrix
    return layers


def _ancestors(old: Sequence[Layer], new: Sequence[Layer]) -> Iterator[int | None]:
    """For each new layer, the position of the old one that it came from."""
    for _, first, last, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        yield from (at if at < last else None for at in range(first, first + end - start))


def _split(stage: Stage, matrix: Floats) -> tuple[Floats, Floats]:
    """Views of the weights as (positions, channels, height, width, channels), and of the rest."""
    rows = matrix.reshape(-1, stage.target.channels, matrix.shape[1])
    sides = stage.source[:2] if stage.window is None else [stage.window.kernel] * 2
    weights = rows[..., : stage.columns[0]].reshape(*rows.shape[:2], *sides, -1)
    return weights, rows[..., stage.columns[0] :]


def _centred(old: int, new: int) -> tuple[slice, slice]:
    shared = min(old, new)
    source, target = ((side - shared) // 2 for side in (old, new))
    return slice(source, source + shared), slice(target, target + shared)


def _copy_product(source: _Part, target: _Part) -> None:
    (old, old_rest), (new, new_rest) = _split(*source), _split(*target)
    windows = source[0].window, target[0].window
    if windows[0] is None or windows[1] is None:
        fits = windows[0] == windows[1] and (len(old), old.shape[2:4]) == (len(new), new.shape[2:4])
    else:
        fits = windows[0].kind == windows[1].kind
    if fits:
        units, inputs = (slice(min(old.shape[axis], new.shape[axis])) for axis in (1, 4))
        (down, to_down), (across, to_across) = map(_centred, old.shape[2:4], new.shape[2:4])
        new[:, units] = 0
        new[:, units, to_down, to_across, inputs] = old[:, units, down, across, inputs]
        rest = slice(-min(old_rest.shape[2], new_rest.shape[2]), None)
        new_rest[:, units, rest] = old_rest[:, units, rest]


def _pass_through(stage: Stage, matrix: Floats) -> None:
    if stage.source[:2] == stage.target[:2] and (stage.window or stage.source.positions == 1):
        weights, rest = _split(stage, matrix)
        units = np.arange(min(stage.source.channels, stage.target.channels))
        centre = 0 if stage.window is None else stage.window.padding(stage.target.height)[0]
        weights[:, units], rest[:, units] = 0, 0
        weights[0, units, centre, centre, units] = 1


def inherit(
    parent: Genome, state: NetworkState, child: Genome, layout: Layout, role: str, seed: int
) -> NetworkState:
    """Adam starts afresh if any shape has changed."""
    old_stages, new_stages = (network_stages(genome, layout, role) for genome in (parent, child))
    if old_stages == new_stages:
        return state
    old_layers, new_layers = parent.network(role).layers, child.network(role).layers
    ancestors = [-1, *_ancestors(old_layers, new_layers), len(old_layers)]
    values = NetworkState.initial(child, layout, role, seed).values
    for row in (WEIGHTS, AVERAGE):
        old = _by_layer(old_stages, state.values[row])
        for ancestor, parts in zip(ancestors, _by_layer(new_stages, values[row]), strict=True):
            if ancestor is None:
                _pass_through(*parts["product"])
                continue
            for kind in parts.keys() & old[ancestor + 1].keys():
                source, target = old[ancestor + 1][kind], parts[kind]
                if kind == "product":
                    _copy_product(source, target)
                else:
                    shared = min(len(source[1]), len(target[1]))
                    target[1][:shared] = source[1][:shared]
    return NetworkState(values)
