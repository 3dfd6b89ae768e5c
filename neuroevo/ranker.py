"""A Bayesian linear model of a run's own results.

Relatives share most of their genes, so counting good against bad, as the networks do, credits
every gene of a good lineage. A regression can tell which of them made the difference.
"""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from metamodel import Schema
from metamodel.schema import Codes
from metamodel.structure import Matrix
from neuroevo.racing import ranks
from neuroevo.space import Space

_RIDGE = 2.0
_DARING = 0.3  # Scales the posterior's spread in Thompson sampling.
_STEP, _ALL_LAYERS, _FIRST_LAYER = 0.7, 1.5, 0.4  # Prior sizes of effects, beside 1 for a name.


class Features:
    """Indicators of names, and of thresholds for numbers. Layers are averaged per network."""

    def __init__(self, space: Space, schema: Schema) -> None:
        self._genes: list[tuple[int | list[int], Matrix]] = []
        for gene, domain in space.domains.items():
            if domain.varies:
                if isinstance(domain.examples[0], str):
                    table = np.eye(len(domain.states))
                else:
                    table = _STEP * np.greater.outer(domain.examples, domain.examples)
                # An absent layer, coded -1, reads this last row.
                table = np.vstack([table, np.zeros(len(table))])
                if gene.in_layers:
                    self._genes.append((schema.layer_columns(str(gene.role), gene.name), table))
                else:
                    self._genes.append((schema.columns[str(gene)], table))

    def __call__(self, codes: Codes) -> Matrix:
        parts = []
        for columns, table in self._genes:
            states = codes[:, columns]
            if states.ndim == 1:
                parts.append(table[states])
            else:
                mean = table[states].sum(1) / (states >= 0).sum(1, keepdims=True)
                parts += [_ALL_LAYERS * mean, _FIRST_LAYER * table[states[:, 0]]]
        return np.hstack(parts)


class Ranker:
    """Ridge regression on the normal scores of the run's places."""

    def __init__(self, features: Features, codes: Codes, places: Sequence[float]) -> None:
        shares = (ranks(places) + 0.5) / len(places)
        merit = -np.array([NormalDist().inv_cdf(share) for share in shares])
        x = features(codes)
        x -= x.mean(0)
        covariance = np.linalg.inv(x.T @ x + _RIDGE * np.eye(x.shape[1]))
        self._features, self._mean = features, covariance @ (merit @ x)
        self._spread = _DARING * np.linalg.cholesky(covariance)

    def draw(self, rng: Generator) -> Callable[[Codes], Matrix]:
        """One plausible scoring of genomes, so that genes with little evidence get tried."""
        effects = self._mean + self._spread @ rng.standard_normal(len(self._mean))
        return lambda codes: self._features(codes) @ effects
