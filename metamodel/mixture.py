"""The model of Garciarena et al. (2021): a supermodel over depths, and a network for each depth."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, reduce

import numpy as np

from metamodel.elimination import Elimination
from metamodel.network import Network, draw, family_counts, posterior
from metamodel.schema import ABSENT, Codes, Depths, Schema
from metamodel.structure import Matrix, inflation, information, learn_parents, pair_counts

# Back-off, in imaginary rows.
BORROWED_ROWS = 200.0  # The most that all other depths together weigh in one depth's network.
UNIFORM_ROWS = 1.0  # Per state, so that every genome has a finite score.
POOLED_ROWS = 10.0  # Pulls a layer gene's marginal towards that of all its role's layers.


class DepthMixture:
    """P(depths) P(genes | depths). `supermodel` follows the order of `schema.combinations`."""

    def __init__(
        self, schema: Schema, supermodel: Matrix, network: Callable[[Depths], Network]
    ) -> None:
        self.schema, self.supermodel = schema, supermodel
        self.network = cache(network)
        self._columns = [
            np.array([schema.columns[name] for name in schema.variables(depths)], np.intp)
            for depths in schema.combinations
        ]

    @classmethod
    def fit(cls, schema: Schema, codes: Codes, structure: str, caution: float) -> DepthMixture:
        """`caution` imaginary rows pull each row of a table towards the variable's marginal.

        Each network is learnt when it is first needed.
        """
        learner = _Learner(schema, codes, structure, caution)
        return cls(schema, learner.supermodel(), learner.network)

    def log_probability(self, codes: Codes) -> Matrix:
        places = self.schema.combination_of(codes)
        total: Matrix = np.log(self.supermodel)[places]
        for place in np.unique(places).tolist():
            rows = places == place
            network = self.network(self.schema.combinations[place])
            total[rows] += network.score_codes(codes[rows][:, self._columns[place]])
        return total

    def sample(self, count: int, rng: np.random.Generator, given: Mapping[int, int]) -> Codes:
        """Draw depths, then genes. `given` maps columns to the states that they must have."""
        solved = self._solve(given, maximise=False) if given else {}
        weights = self.supermodel
        if given:
            weights = np.zeros_like(weights)
            for place, elimination in solved.items():
                weights[place] = self.supermodel[place] * np.exp(elimination.log_value)
        places = draw(np.broadcast_to(weights, (count, len(weights))), rng)
        codes = np.empty((count, len(self.schema.states)), np.int16)
        for place in np.unique(places).tolist():
            rows = places == place
            network = self.network(self.schema.combinations[place])
            sample = solved[place].sample if given else network.sample_codes
            codes[rows] = self._complete(place, sample(int(rows.sum()), rng))
        return codes

    def most_probable(self, given: Mapping[int, int]) -> Codes:
        solved = self._solve(given, maximise=True)
        place = max(solved, key=lambda p: np.log(self.supermodel[p]) + solved[p].log_value)
        return self._complete(place, solved[place].best())

    def _complete(self, place: int, genes: Codes) -> Codes:
        """Whole records from the variables of one network."""
        schema = self.schema
        codes = np.full((len(genes), len(schema.states)), ABSENT, np.int16)
        codes[:, self._columns[place]] = genes
        codes[:, schema.depth_columns] = np.unravel_index(place, schema.sizes[schema.depth_columns])
        return codes

    def _solve(self, given: Mapping[int, int], maximise: bool) -> dict[int, Elimination]:
        """An elimination for each combination of depths that can meet the conditions."""
        solved = {}
        for place, depths in enumerate(self.schema.combinations):
            columns = self._columns[place].tolist()
            blank = self._complete(place, np.zeros((1, len(columns)), np.int16))[0]
            if all(column in columns or blank[column] == state for column, state in given.items()):
                local = {columns.index(c): state for c, state in given.items() if c in columns}
                solved[place] = Elimination(self.network(depths), local, maximise)
        if not solved:
            raise ValueError("No depth meets those conditions. Ask for a depth that has the layer.")
        return solved


class _Learner:
    """Counts for one depth, backed by the other depths, by marginals, and last by uniformity."""

    def __init__(self, schema: Schema, codes: Codes, structure: str, caution: float) -> None:
        self._schema, self._codes, self._structure = schema, np.asfortranarray(codes), structure
        self._caution = caution
        self._places = schema.combination_of(codes)
        self._pairs = pair_counts(codes, schema.sizes)
        self._states = np.split(np.arange(len(self._pairs)), np.cumsum(schema.sizes)[:-1])
        self._family = cache(lambda family: self._count(self._codes, family))

        self._row = inflation(self._pairs, schema.sizes)
        counts = [self._pairs.diagonal()[states] for states in self._states]
        self._marginals = [posterior(count, UNIFORM_ROWS) for count in counts]
        for name, role in schema.roles.items():
            for gene, states in role.layer_genes.items():
                columns = schema.layer_columns(name, gene)
                total = sum((counts[column] for column in columns), np.zeros(len(states)))
                pooled = POOLED_ROWS * posterior(total, UNIFORM_ROWS)
                for column in columns:
                    self._marginals[column] = posterior(counts[column], pooled)

    def _count(self, codes: Codes, family: tuple[int, ...]) -> Matrix:
        return family_counts(codes, family, self._schema.sizes[list(family)].tolist())

    def supermodel(self) -> Matrix:
        marginals = (self._marginals[column] for column in self._schema.depth_columns)
        independent = reduce(np.multiply.outer, marginals, np.ones(())).ravel()
        counts = np.bincount(self._places, minlength=len(independent)).astype(float)
        return posterior(counts, self._caution * self._row * independent)

    def network(self, depths: Depths) -> Network:
        schema = self._schema
        names = schema.variables(depths)
        if not names:
            return Network({}, [], [])
        columns = [schema.columns[name] for name in names]
        own = self._codes[self._places == schema.combinations.index(depths)]
        borrowed = min(1.0, BORROWED_ROWS * self._row / max(len(self._codes) - len(own), 1))

        def blend(own_counts: Matrix, all_counts: Matrix) -> Matrix:
            return (1 - borrowed) * own_counts + borrowed * all_counts

        sizes = schema.sizes[columns]
        states = np.concatenate([self._states[column] for column in columns])
        pairs = blend(pair_counts(own[:, columns], sizes), self._pairs[states][:, states])
        parents = learn_parents(information(pairs, sizes), self._structure)
        tables = []
        for child, above in enumerate(parents):
            family = tuple(columns[variable] for variable in (*above, child))
            counts = blend(self._count(own, family), self._family(family))
            imaginary = self._caution * self._row * self._marginals[columns[child]]
            tables.append(posterior(counts, imaginary))
        return Network({name: schema.states[name] for name in names}, parents, tables)
