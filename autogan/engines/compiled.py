"""The compiled engine, and compiled inference for any one network."""

import time
from collections.abc import Sequence

import numpy as np

from autogan.architecture import Stage, network_stages
from autogan.batches import TrainingSet
from autogan.engines import kernels
from autogan.engines.plan import Plan
from autogan.engines.staffing import Staffing
from autogan.genome import ROLES, Genome
from autogan.losses import LOSSES
from autogan.noise import LATENTS, Key
from autogan.simd.products import HAS_BFLOAT16
from autogan.simd.team import Team, run_together
from autogan.simd.vector import LANES, Floats
from autogan.state import AVERAGE, WEIGHTS, GANState, NetworkState
from autogan.updates import weight_bound


class CompiledNetwork:
    """The forward pass alone: no dropout, no noise, and normalisation by running statistics."""

    def __init__(self, stages: Sequence[Stage], classes: int = 0) -> None:
        self._plan = Plan([stages], classes, LANES)
        self._inputs, self._outputs = stages[0].source.size + classes, stages[-1].target.size

    def __call__(self, weights: Floats, inputs: Floats) -> Floats:
        if inputs.shape[1:] != (self._inputs,):
            raise ValueError(f"It takes rows of {self._inputs} values, not shape {inputs.shape}.")
        self._plan.values(0)[WEIGHTS] = weights
        outputs = np.empty((len(inputs), self._outputs), np.float32)
        kernels.infer(self._plan.chain, np.ascontiguousarray(inputs, np.float32), outputs)
        return outputs

    def channel_means(self, weights: Floats, inputs: Floats) -> Floats:
        """For each row, the mean over positions of each channel of every stage."""
        self._plan.values(0)[WEIGHTS] = weights
        chain, means = self._plan.chain, []
        places = chain.stages[["target", "outputs", "channels"]].tolist()
        maps = [chain.memory[at : at + n * LANES].reshape(-1, c, LANES) for at, n, c in places]
        for start in range(0, len(inputs), LANES):
            block = np.ascontiguousarray(inputs[start : start + LANES], np.float32)
            kernels.infer(chain, block, np.empty((len(block), 0), np.float32))
            means.append(np.vstack([own.mean(0) for own in maps]).T[: len(block)])
        return np.vstack(means)


class CompiledEngine:
    """With `bfloat16`, the factors of wide convolutions are rounded to that while training. Sums,
    weights and everything else stay in float32. No result depends on `threads`, a limit."""

    clock = time.thread_time

    def __init__(
        self,
        genome: Genome,
        data: TrainingSet,
        state: GANState,
        bfloat16: bool = True,
        threads: int = 1,
    ) -> None:
        networks = g, d = [network_stages(genome, data.layout, role) for role in ROLES]
        plan = Plan(networks, data.layout.classes, genome.batch_size, bfloat16 and HAS_BFLOAT16)
        self._chain, self._columns, self._done = plan.chain, data.columns, 0
        self._generator = CompiledNetwork(g, data.layout.classes)
        self._staffing = Staffing(threads)
        self._game = kernels.Game(
            first_of_d=len(g),
            first_of_d_weights=len(g) + next(i for i, stage in enumerate(d) if stage.parameters),
            loss=list(LOSSES).index(genome.loss),
            latent=list(LATENTS).index(genome.latent),
            latent_size=genome.latent_size,
            instance_noise=float(genome.instance_noise),
            lasting_noise=float(genome.lasting_noise),
            seed=Key(state.seed),
            initial_iteration=state.iteration,
        )
        self._values: list[Floats] = []
        self._optimisers: list[kernels.Optimiser] = []
        for index, initial in enumerate((state.generator, state.discriminator)):
            self._values.append(plan.values(index))
            self._values[index][:] = initial.values
            network = genome.network(ROLES[index])
            optimiser = kernels.Optimiser(
                *plan.extents[index],
                updates=network.updates,
                initial_steps=initial.steps,
                learning_rate=float(network.learning_rate),
                beta1=float(network.beta1),
                beta2=float(network.beta2),
                annealing=float(genome.annealing),
                averaging=float(genome.averaging),
                bound=weight_bound(genome, ROLES[index]),
            )
            self._optimisers.append(optimiser)

    def advance(self, iterations: int) -> None:
        self._staffing.run(self.advance_with, iterations)

    def advance_with(self, iterations: int, threads: int) -> None:
        def work(team: Team) -> None:
            chain, (g, d) = self._chain._replace(team=team), self._optimisers
            kernels.advance(chain, self._game, self._columns, g, d, self._done, iterations)

        run_together(work, threads)
        self._done += iterations

    def generate(self, inputs: Floats) -> Floats:
        return self._generator(self._values[0][AVERAGE], inputs)

    def state(self) -> GANState:
        g, d = (
            NetworkState(values.copy(), optimiser.initial_steps + self._done * optimiser.updates)
            for values, optimiser in zip(self._values, self._optimisers, strict=True)
        )
        return GANState(g, d, int(self._game.seed), self._game.initial_iteration + self._done)
