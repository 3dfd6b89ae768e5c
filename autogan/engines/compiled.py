"""The compiled engine: lays a dense GAN out in memory for the kernels."""

import numpy as np

from autogan.activations import ACTIVATIONS
from autogan.architecture import Dense, Layout, dense_layers
from autogan.batches import TrainingSet
from autogan.engines import kernels
from autogan.genome import ROLES, Genome
from autogan.losses import LOSSES
from autogan.noise import LATENTS, Key
from autogan.simd.vector import LANES, Floats, aligned_zeros, whole_vectors
from autogan.state import AVERAGE, GANState, NetworkState
from autogan.updates import weight_bound

_NETWORK_ROWS = kernels.GRADIENT + 1


class _Plan:
    """A chain of networks, with a place in one array for their parameters and buffers."""

    def __init__(self, networks: list[list[Dense]], blocks: int, apart: bool = False) -> None:
        """`apart` gives the first network an output buffer of its own."""
        self._size = 0
        layers = [layer for network in networks for layer in network]
        table = np.zeros(len(layers), kernels.LAYER)
        table["inputs"] = [layer.inputs + 1 for layer in layers]
        table["outputs"] = [layer.outputs for layer in layers]
        table["codes"] = np.cumsum(table["outputs"]) - table["outputs"]

        rows = [*table["inputs"].tolist(), layers[-1].outputs]
        buffers = [self._reserve(blocks * count * LANES) for count in rows]
        table["source"], table["target"], table["target_rows"] = buffers[:-1], buffers[1:], rows[1:]
        if apart:
            last = table[len(networks[0]) - 1]
            last["target"] = self._reserve(blocks * int(last["target_rows"]) * LANES)
        # A layer's delta is dead once the next one down is known, so two buffers take turns.
        deltas = [self._reserve(blocks * max(rows) * LANES) for _ in range(2)]
        table["delta"] = np.resize(deltas, len(layers))
        self.mean = self._reserve(blocks * LANES)

        self.extents: list[tuple[int, int]] = []
        weights, gradients = [], []
        for network in networks:
            *offsets, total = np.cumsum([0] + [layer.parameters for layer in network]).tolist()
            length = whole_vectors(total) * LANES
            start = self._reserve(_NETWORK_ROWS * length)
            self.extents.append((start, length))
            weights += [start + offset for offset in offsets]
            gradients += [start + kernels.GRADIENT * length + offset for offset in offsets]
        table["weights"], table["gradient"] = weights, gradients

        memory = aligned_zeros(self._size)
        for start, count in zip(buffers, rows, strict=True):
            memory[start : start + blocks * count * LANES].reshape(blocks, count, LANES)[:, -1] = 1
        names, units = zip(*(pair for layer in layers for pair in layer.activations), strict=True)
        codes = np.repeat([list(ACTIVATIONS).index(name) for name in names], units).astype(np.uint8)
        self.chain = kernels.Chain(memory, table, codes, blocks)

    def _reserve(self, size: int) -> int:
        self._size += size
        return self._size - size

    def parameters(self, network: int) -> Floats:
        """A view of the network's state rows and gradient, padded to whole vectors."""
        start, length = self.extents[network]
        return self.chain.memory[start : start + _NETWORK_ROWS * length].reshape(-1, length)


class CompiledGenerator:
    """The forward pass of a generator alone."""

    def __init__(self, genome: Genome, layout: Layout) -> None:
        layers = dense_layers(genome, layout, "generator")
        self._plan = _Plan([layers], blocks=1)
        self._inputs, self._outputs = layers[0].inputs, layers[-1].outputs

    def __call__(self, weights: Floats, inputs: Floats) -> Floats:
        if inputs.shape[1:] != (self._inputs,):
            raise ValueError(f"G takes rows of {self._inputs} values, not shape {inputs.shape}.")
        self._plan.parameters(0)[0, : len(weights)] = weights
        outputs = np.empty((len(inputs), self._outputs), np.float32)
        kernels.generate(self._plan.chain, np.ascontiguousarray(inputs, np.float32), outputs)
        return outputs


class CompiledEngine:
    def __init__(self, genome: Genome, data: TrainingSet, state: GANState) -> None:
        networks = [dense_layers(genome, data.layout, role) for role in ROLES]
        plan = _Plan(networks, whole_vectors(genome.batch_size), apart=genome.instance_noise > 0)
        plan.chain.memory[plan.mean : plan.mean + genome.batch_size] = 1 / genome.batch_size
        self._chain, self._columns, self._done = plan.chain, data.columns, 0
        self._generator = CompiledGenerator(genome, data.layout)
        self._game = kernels.Game(
            first_of_discriminator=len(networks[0]),
            loss=list(LOSSES).index(genome.loss),
            latent=list(LATENTS).index(genome.latent),
            latent_size=genome.latent_size,
            instance_noise=float(genome.instance_noise),
            mean=plan.mean,
            seed=Key(state.seed),
            initial_iteration=state.iteration,
        )
        self._values: list[Floats] = []
        self._optimisers: list[kernels.Optimiser] = []
        for index, initial in enumerate((state.generator, state.discriminator)):
            count = sum(layer.parameters for layer in networks[index])
            self._values.append(plan.parameters(index)[: kernels.GRADIENT, :count])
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
        g, d = self._optimisers
        kernels.advance(self._chain, self._game, self._columns, g, d, self._done, iterations)
        self._done += iterations

    def generate(self, inputs: Floats) -> Floats:
        return self._generator(self._values[0][AVERAGE], inputs)

    def state(self) -> GANState:
        g, d = (
            NetworkState(values.copy(), optimiser.initial_steps + self._done * optimiser.updates)
            for values, optimiser in zip(self._values, self._optimisers, strict=True)
        )
        return GANState(g, d, int(self._game.seed), self._game.initial_iteration + self._done)
