"""What a GAN is to learn, and how it is judged."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from autogan.architecture import Layout, iteration_work, network_stages
from autogan.batches import Labels, TrainingSet
from autogan.checkpoint import Checkpoint
from autogan.encoding import Encoder, Rows
from autogan.engines.compiled import CompiledNetwork
from autogan.genome import ROLES, Genome
from autogan.noise import draw_noise
from autogan.oracles import Oracle
from autogan.simd.vector import Floats
from autogan.state import WEIGHTS, GANState, NetworkState
from autogan.stopping import Schedule, Stopper
from autogan.tables.encoding import TableEncoder
from autogan.windows import Shape

_OVERHEAD = 50  # Dense hidden layers cost as much as this many features, however few there are.


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """What to learn and who judges it. The oracle sees the same noise at every call.

    `held_out` has encoded rows, each followed by any one-hot label, on which to test D.
    With `e_gan`, G trains as in E-GAN, with that weight on diversity.
    """

    data: TrainingSet
    encoder: Encoder | TableEncoder
    oracle: Oracle
    noise_seed: int
    held_out: Floats | None = None
    e_gan: float | None = None

    @classmethod
    def of(
        cls,
        rows: Rows,
        labels: Labels | None,
        encoder: Encoder | TableEncoder,
        oracle: Oracle,
        seed: int = 0,
        image: Shape | None = None,
    ) -> Task:
        """`labels` number the classes from 0."""
        rng = np.random.default_rng(seed)
        layout = Layout(encoder.spans, 0 if labels is None else int(labels.max()) + 1, image)
        data = TrainingSet.of(encoder.encode(rows, rng, labels), labels, layout)
        return cls(data, encoder, oracle, int(rng.integers(2**63)))

    def paced(self, genome: Genome, schedule: Schedule) -> Schedule:
        """A schedule in the genome's own iterations."""
        if not schedule.work:
            return schedule
        layout = self.data.layout
        positions = layout.features + _OVERHEAD if layout.image is None else layout.image.positions
        unit = schedule.unit * schedule.work * positions / iteration_work(genome, layout)
        return schedule.with_unit(max(round(unit), 1))

    def discriminator_error(self, genome: Genome, g: NetworkState, d: NetworkState) -> float:
        """How often D prefers a generated row to a held-out one: 1 - AUC, which suits any loss."""
        assert self.held_out is not None
        layout, real = self.data.layout, self.held_out
        generate, judge = (
            CompiledNetwork(network_stages(genome, layout, role), layout.classes) for role in ROLES
        )
        labels = real[:, layout.features :]
        noise = draw_noise(genome.latent, genome.latent_size, len(real), self.noise_seed)
        rng = np.random.default_rng(self.noise_seed)
        made = generate(g.values[WEIGHTS], np.hstack([noise, labels]))
        for start, size in network_stages(genome, layout, "generator")[-1].spans:
            logits = made[:, start : start + size]
            noisy = logits + rng.gumbel(size=logits.shape)
            logits[:] = noisy == noisy.max(1, keepdims=True)
        fake = np.hstack([made, labels])
        margins = judge(d.values[WEIGHTS], real) - judge(d.values[WEIGHTS], fake).T
        return 1 - float((margins > 0).mean() + (margins == 0).mean() / 2)

    def start(self, genome: Genome, seed: int) -> Checkpoint:
        """An untrained GAN."""
        gan = GANState.initial(genome, self.data.layout, seed)
        return Checkpoint(gan, Stopper(self.oracle.higher_is_better))
