"""Priors: metamodels of GAN searches, which carry the space that they were learnt in."""

from __future__ import annotations

import hashlib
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
from neuroevo.data import Dataset
from neuroevo.records import Codec
from neuroevo.space import Space

PriorSource = Metamodel | str | PathLike[str] | None

BUILTIN = resources.files("neuroevo") / "priors"


class Prior:
    """A metamodel applied to the genomes of a space, which need not be its own."""

    def __init__(self, model: Metamodel, space: Space, name: str = "yours") -> None:
        if not isinstance(model.notes.get("space"), dict):
            raise ValueError("The prior was not learnt from GAN searches. Make one with learn.")
        self.model, self._space, self._name = model, space, name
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

    @property
    def is_builtin(self) -> bool:
        return self._name.startswith("builtin for ")

    @property
    def identity(self) -> str:
        """What a run's settings record. The run keeps its own copy of a shipped prior."""
        if self.is_builtin:
            return "builtin"
        return hashlib.sha256(metamodel.files.dumps(self.model).encode()).hexdigest()

    def __str__(self) -> str:
        return self._name + (f" (silent on {', '.join(self.ignored)})" if self.ignored else "")

    def sample(self, count: int, rng: Generator) -> list[Genome]:
        """Genomes of the space, by logic sampling from the past winners' distribution."""
        records = self.model.sample(count, rng)
        return [self._codec.decode(record, self._space, rng) for record in records]

    def score(self, genomes: Sequence[Genome], rng: Generator | None = None) -> NDArray[np.float64]:
        """Higher is more promising."""
        return self.model.score(self._codec.encode(genomes, rng))


def kind_of(dataset: Dataset, space: Space) -> str:
    """Each kind calls for different GANs, so each has a shipped prior of its own."""
    if space.has_convolutions:
        return "images"
    return "tables" if dataset.is_table else "points" if dataset.is_thin else "arrays"


def choose_prior(source: PriorSource, space: Space, dataset: Dataset) -> Prior | None:
    """A metamodel, its file, `builtin`, `none`, or `auto` for what the space's settings name."""
    name = space.settings.prior if source == "auto" else source
    if name is None or name == "none":
        return None
    if isinstance(name, Metamodel):
        prior = Prior(name, space)
    elif name == "builtin":
        kind = kind_of(dataset, space)
        model = metamodel.files.loads((BUILTIN / f"{kind}.json").read_bytes())
        prior = Prior(model, space, f"builtin for {kind}")
    elif isinstance(name, str | PathLike) and Path(name).is_file():
        prior = Prior(metamodel.load(name), space, str(name))
    else:
        raise ValueError(f"Unknown prior '{name}'. Use builtin, none or a file made by learn.")
    if prior.is_blind and source != "auto":
        raise ValueError(
            f"The prior knows nothing about this space's values of {', '.join(prior.ignored)}. "
            "Use the prior none, or learn one in this space."
        )
    return None if prior.is_blind else prior
