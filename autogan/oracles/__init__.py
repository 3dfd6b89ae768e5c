"""Oracles score a generator's samples. Listing one here enrols it in the contract tests."""

from collections.abc import Callable
from typing import Any

from autogan.form import is_picture
from autogan.oracles.base import Oracle, Reference
from autogan.oracles.classifiers import CDS, CASReal, CASSyn
from autogan.oracles.custom import Custom
from autogan.oracles.frechet import FCD
from autogan.oracles.igd import IGD
from autogan.oracles.images import Images
from autogan.oracles.mmd import MMD
from autogan.oracles.neighbours import Neighbours
from autogan.oracles.pretrained import FID, IS
from autogan.oracles.tables import Tables
from autogan.windows import Shape

__all__ = ["ORACLES", "Oracle", "OracleSource", "Reference", "make_oracle"]

# A name, an `Oracle`, its class or a `functools.partial` of that, or a function of the samples.
OracleSource = str | Callable[..., Any]

ORACLES: dict[str, Callable[..., Oracle]] = {
    str(oracle.name): oracle
    for oracle in (Neighbours, Tables, Images, MMD, IGD, CASReal, CASSyn, CDS, FCD, IS, FID)
}


def default_oracle(image: Shape | None, is_table: bool) -> str:
    return "images" if is_picture(image) else "tables" if is_table else "neighbours"


def make_oracle(source: OracleSource, reference: Reference) -> Oracle:
    """`fid:FOLDER` and `is:FOLDER` read Inception's weights from that folder."""
    if source == "auto":
        source = default_oracle(reference.image, reference.categorical is not None)
    if isinstance(source, Oracle):
        return source
    if callable(source):
        kind = getattr(source, "func", source)
        is_class = isinstance(kind, type) and issubclass(kind, Oracle)
        return source(reference) if is_class else Custom(reference, source)
    name, _, folder = str(source).partition(":")
    oracle = ORACLES.get(name.lower().replace("_", "-"))
    if oracle is None or (folder and oracle not in (FID, IS)):
        raise ValueError(f"Unknown oracle {source!r}. Choose from {', '.join(ORACLES)}.")
    return oracle(reference, folder) if folder else oracle(reference)
