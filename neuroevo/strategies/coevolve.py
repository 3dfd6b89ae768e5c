"""Coevolution of generators and discriminators, after COEGAN (Costa et al., 2019).

A job is one pairing, and its line in the log describes one of the two networks. A generation is
made of rounds in which no network is trained twice, so a round's jobs can run at once.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

from numpy.random import Generator

from autogan import Genome
from autogan.genome import ROLES
from neuroevo.jobs import Evaluation, Pairing, Proposal
from neuroevo.operators import Mutation, mutate_network
from neuroevo.space import Space
from neuroevo.strategies.base import Strategy, Turn
from neuroevo.strategies.species import offspring_counts, speciate

_G, _D = ROLES
_OPPONENTS = 2  # In the schemes `best` and `random`, and in the first generation of `species`.


@dataclass(eq=False)
class _Member:
    """One network: that of its role in `genome`, as the evaluation `trained` left it."""

    role: str
    genome: Genome | None = None
    trained: int | None = None
    species: int | None = None
    unborn: bool = False  # It mutates in the first pairing that describes it.
    losses: list[float] = field(default_factory=list)

    @property
    def loss(self) -> float:
        """G's score after all its training, or D's mean error against its opponents."""
        return self.losses[-1] if self.role == _G else fmean(self.losses)


@dataclass(frozen=True)
class _Bout:
    """The `opponent` keeps what it learns only if the pairing is `mutual`."""

    subject: _Member
    opponent: _Member
    mutual: bool
    round_start: int


def _pair(own: Genome, role: str, other: Genome) -> Genome:
    """The GAN's own genes belong to the generator."""
    g, d = (own, other) if role == _G else (other, own)
    return replace(g, discriminator=d.discriminator)


def _tournaments(members: list[_Member], rng: Generator) -> Iterator[_Member]:
    """Winners of pairs drawn without replacement, from a pool that refills."""
    while True:
        order = rng.permutation(len(members)).tolist()
        for at in range(0, max(len(members) - 1, 1), 2):
            yield min((members[index] for index in order[at : at + 2]), key=lambda m: m.loss)


class Coevolve(Strategy):
    def __init__(self, space: Space, mutations: Mapping[Mutation, float]) -> None:
        super().__init__(space, mutations)
        size = self._size = space.settings.population
        self._members = {role: [_Member(role) for _ in range(size)] for role in ROLES}
        self._thresholds = dict.fromkeys(ROLES, 1)
        self._generation = self._first = 0
        self._bouts: list[_Bout] = []
        self._plan_mutual(list(range(size if space.settings.pairing == "all" else _OPPONENTS)))
        self.in_play = set()

    def _plan_mutual(self, shifts: list[int]) -> None:
        """Each round meets every G with the D some places on. The roles take turns as subject."""
        for turn, shift in enumerate(shifts):
            start, ds = self._first + len(self._bouts), self._members[_D]
            for index, g in enumerate(self._members[_G]):
                d = ds[(index + shift) % self._size]
                self._bouts.append(_Bout(*((d, g) if turn % 2 else (g, d)), True, start))

    def _plan_against(self, champions: dict[str, list[_Member]]) -> None:
        for turn in range(max(map(len, champions.values()))):
            start = self._first + len(self._bouts)
            for pair in zip(*self._members.values(), strict=True):
                for member, opponents in zip(pair, (champions[_D], champions[_G]), strict=True):
                    self._bouts += [_Bout(member, o, False, start) for o in opponents[turn:][:1]]

    def _breed(self, role: str, rng: Generator) -> list[_Member]:
        """Replace the population. Returns the champions of the old one, best first."""
        old = self._members[role]
        depths = [len(m.genome.network(role).layers) for m in old if m.genome is not None]
        groups, self._thresholds[role] = speciate(depths, self._thresholds[role])
        counts = offspring_counts(list(groups.values()), [member.loss for member in old])
        self._members[role], bests = [], []
        for (species, indices), count in zip(groups.items(), counts, strict=True):
            members = [old[index] for index in indices]
            bests.append(min(members, key=lambda member: member.loss))
            winners = _tournaments(members, rng)
            for place in range(count):
                parent = next(winners) if place else bests[-1]
                child = _Member(role, parent.genome, parent.trained, species, unborn=place > 0)
                self._members[role].append(child)
        by_species = self.space.settings.pairing == "species"
        ranked = sorted(bests if by_species else old, key=lambda member: member.loss)
        return ranked if by_species else ranked[:_OPPONENTS]

    def _next_generation(self, rng: Generator) -> None:
        champions = {role: self._breed(role, rng) for role in ROLES}
        self._generation, self._first = self._generation + 1, self._first + len(self._bouts)
        self._bouts, scheme = [], self.space.settings.pairing
        if scheme in ("best", "species"):
            self._plan_against(champions)
        else:
            for members in self._members.values():
                rng.shuffle(members)
            shifts = rng.permutation(self._size).tolist()
            self._plan_mutual(shifts if scheme == "all" else shifts[:_OPPONENTS])

    def needs(self, number: int) -> int:
        index = number - self._first
        if index < len(self._bouts):
            return self._bouts[index].round_start
        return self._first + len(self._bouts)

    def ask(self, turn: Turn) -> list[Proposal]:
        bout = self._bouts[turn.id - self._first]
        subject, opponent = bout.subject, bout.opponent
        if subject.genome is None or opponent.genome is None:
            return []
        genome = _pair(subject.genome, subject.role, opponent.genome)
        if not subject.unborn:
            return [Proposal(genome, "pairing")]
        mutants = (
            mutate_network(genome, subject.role, self.space, turn.rng, self.mutations)
            for _ in range(turn.count)
        )
        return [Proposal(*mutant) for mutant in mutants]

    def complete(self, proposal: Proposal, number: int) -> Proposal:
        bout = self._bouts[number - self._first]
        subject, opponent = bout.subject, bout.opponent
        species = subject.species or len(proposal.genome.network(subject.role).layers)
        opponents = () if opponent.trained is None else (opponent.trained,)
        return replace(
            proposal,
            parents=() if subject.trained is None else (subject.trained,),
            start={m.role: m.trained for m in (subject, opponent) if m.trained is not None},
            schedule=self.space.settings.bout_schedule,
            pairing=Pairing(self._generation, subject.role, opponents, species),
        )

    def tell(self, evaluation: Evaluation, rng: Generator) -> None:
        bout = self._bouts[evaluation.id - self._first]
        if bout.subject.unborn:
            bout.subject.unborn, bout.subject.losses = False, []
        for member in (bout.subject, bout.opponent) if bout.mutual else (bout.subject,):
            member.losses.append(evaluation.loss_of(member.role))
            # After a failure it goes on from its last sound state, which may be its parent's.
            if math.isfinite(evaluation.loss) or member.genome is None:
                member.genome = evaluation.genome
                member.trained = evaluation.id if math.isfinite(evaluation.loss) else None
        if evaluation.id + 1 == self._first + len(self._bouts):
            self._next_generation(rng)
        playing = (member for bout in self._bouts for member in (bout.subject, bout.opponent))
        self.in_play = {member.trained for member in playing if member.trained is not None}
