"""COEGAN's species, by depth, with fitness sharing that favours the uncrowded."""

from collections.abc import Sequence

import numpy as np

WANTED = 3


def _group(depths: Sequence[int], threshold: int) -> dict[int, list[int]]:
    species: dict[int, list[int]] = {}
    for member, depth in enumerate(depths):
        founder = next((other for other in species if abs(other - depth) < threshold), depth)
        species.setdefault(founder, []).append(member)
    return species


def speciate(depths: Sequence[int], threshold: int) -> tuple[dict[int, list[int]], int]:
    """Members by the depth of their species' founder, and the threshold moved towards `WANTED`."""
    threshold = max(threshold + int(np.sign(len(_group(depths, threshold)) - WANTED)), 1)
    return _group(depths, threshold), threshold


def offspring_counts(species: Sequence[Sequence[int]], losses: Sequence[float]) -> list[int]:
    """In proportion to each species' mean rank, so that equal losses give equal shares."""
    ordered = np.sort(losses)
    merit = len(losses) - (ordered.searchsorted(losses) + ordered.searchsorted(losses, "right")) / 2
    shares = np.array([merit[list(members)].mean() for members in species])
    quotas = len(losses) * shares / shares.sum()
    counts = quotas.astype(int)
    counts[np.argsort(counts - quotas, stable=True)[: len(losses) - counts.sum()]] += 1
    return list(counts.tolist())
