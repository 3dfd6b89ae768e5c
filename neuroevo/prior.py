"""Priors: metamodels of GAN searches, which carry the space that they were learnt in."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import metamodel
from autogan import Genome
from metamodel import Metamodel
from neuroevo.records import Codec
from neuroevo.space import Space

PriorSource = Metamodel | str | PathLike[str] | None

BUILTIN = resources.files("neuroevo") / "priors" / "mlp.json"


def read_prior(source: PriorSource) -> Metamodel | None:
    """A metamodel from a file or from `builtin`. None for `none`."""
    if source is None or isinstance(source, Metamodel):
        return source
    if source == "none":
        return None
    if source == "builtin":
        return metamodel.files.loads(BUILTIN.read_bytes())
    if not Path(source).is_file():
        raise ValueError(f"Unknown prior '{source}'. Use builtin, none or a file made by learn.")
    return metamodel.load(source)


class Prior:
    """A metamodel applied to the genomes of a space, which need not be its own."""

    def __init__(self, model: Metamodel, space: Space) -> None:
        if not isinstance(model.notes.get("space"), dict):
            raise ValueError("The prior was not learnt from GAN searches. Make one with learn.")
        self.model, self._space = model, space
        self._codec = Codec(Space.load(model.notes["space"]))
        if self._codec.schema.states != model.schema.states:
            raise ValueError("The prior's tables do not match its own space. Learn it again.")
        own = self._codec.space.domains
        varied = [gene for gene, domain in space.domains.items() if domain.varies]
        self.ignored = [
            str(gene)
            for gene in varied
            if sum(value in space.domains[gene] for value in own[gene].examples) < 2
        ]
        self.is_blind = len(self.ignored) == len(varied)

    def sample(self, count: int, rng: Generator) -> list[Genome]:
        """Genomes of the space, by logic sampling from the past winners' distribution."""
        records = self.model.sample(count, rng)
        return [self._codec.decode(record, self._space, rng) for record in records]

    def score(self, genomes: Sequence[Genome], rng: Generator | None = None) -> NDArray[np.float64]:
        """Higher is more promising."""
        return self.model.score(self._codec.encode(genomes, rng))
