"""Oracles score a generator's samples. Listing one here enrols it in the contract tests."""

from collections.abc import Callable

from autogan.oracles.base import Oracle, Reference
from autogan.oracles.igd import IGD
from autogan.oracles.mmd import MMD
from autogan.oracles.neighbours import Neighbours

__all__ = ["IGD", "MMD", "ORACLES", "Neighbours", "Oracle", "Reference", "make_oracle"]

ORACLES: dict[str, Callable[[Reference], Oracle]] = {
    "neighbours": Neighbours,
    "mmd": MMD,
    "igd": IGD,
}


def make_oracle(name: str | Callable[[Reference], Oracle], reference: Reference) -> Oracle:
    """Build an oracle from its name, or from a class of your own."""
    if callable(name):
        return name(reference)
    if name not in ORACLES:
        raise ValueError(f"Unknown oracle {name!r}. Choose from {', '.join(ORACLES)}.")
    return ORACLES[name](reference)
