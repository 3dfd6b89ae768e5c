"""Training of dense GANs in Numba: forward, backward, Adam and averaging in one call.

One compilation serves every architecture, because a GAN reaches these kernels as tables of offsets
into a single float32 array. G's layers and D's form one chain: G's output buffer is D's input,
unless instance noise comes between them. A buffer is (blocks, features, LANES); after a layer's
features come any label and a row of ones, which multiplies the bias.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan.activations import activate, activation_slope
from autogan.batches import block_key, fill_rows, jitter
from autogan.losses import FAKE, GENERATOR, REAL, loss_slopes
from autogan.noise import Key, fill_noise
from autogan.simd.jit import entry, kernel
from autogan.simd.products import add_outer, multiply
from autogan.simd.vector import (
    FLUSH_DENORMALS,
    LANES,
    Floats,
    at_least,
    at_most,
    load,
    splat,
    sqrt,
    store,
    swap_float_mode,
    where,
)
from autogan.state import AVERAGE, MOMENTUM, VARIANCE
from autogan.updates import ADAM_EPSILON, annealed_rate, average_decay, noise_deviation

GRADIENT = 4  # A network's memory holds the four rows of its state, then this one.

LAYER = np.dtype(
    [
        (name, np.intp)
        for name in (
            "inputs",  # Rows of the source buffer, label and ones included.
            "outputs",
            "source",
            "target",
            "target_rows",
            "delta",  # Holds the loss's gradient at the outputs.
            "weights",
            "gradient",
            "codes",  # Where the units' activation codes start.
        )
    ]
)

Table = NDArray[Any]

_annealed_rate = kernel(annealed_rate)
_average_decay = kernel(average_decay)
_noise_deviation = kernel(noise_deviation)


class Chain(NamedTuple):
    """Layers that feed each other, and the memory in which they do."""

    memory: Floats
    layers: Table
    codes: Table
    blocks: int


class Optimiser(NamedTuple):
    """Where a network lies in memory, and how it is updated."""

    start: int
    length: int
    updates: int
    initial_steps: int
    learning_rate: float
    beta1: float
    beta2: float
    annealing: float
    averaging: float
    bound: float


class Game(NamedTuple):
    """What the two networks share. `mean` locates each batch row's weight in the loss."""

    first_of_discriminator: int
    loss: int
    latent: int
    latent_size: int
    instance_noise: float
    mean: int
    seed: Key
    initial_iteration: int


@kernel
def _forward(chain: Chain, first: int, last: int, block: int) -> None:
    memory, layers, codes, _ = chain
    for index in range(first, last):
        layer = layers[index]
        source = layer.source + block * layer.inputs * LANES
        target = layer.target + block * layer.target_rows * LANES
        shape = (layer.outputs, layer.inputs)
        multiply(memory, target, layer.weights, (layer.inputs, np.intp(1)), shape, source)
        for unit in range(layer.outputs):
            at = target + unit * LANES
            store(memory, at, activate(codes[layer.codes + unit], load(memory, at)))


@kernel
def _backward(chain: Chain, first: int, last_trained: int) -> None:
    """Propagate down to layer `first`, adding to the gradients of those below `last_trained`."""
    memory, layers, codes, blocks = chain
    for index in range(len(layers) - 1, first - 1, -1):
        layer = layers[index]
        if index < last_trained:
            shape = (layer.outputs, layer.inputs)
            add_outer(memory, layer.gradient, layer.delta, layer.source, shape, blocks)
        if index == first:
            break
        below = layers[index - 1]
        for block in range(blocks):
            delta = below.delta + block * below.outputs * LANES
            above = layer.delta + block * layer.outputs * LANES
            shape = (below.outputs, layer.outputs)
            multiply(memory, delta, layer.weights, (np.intp(1), layer.inputs), shape, above)
            outputs = below.target + block * below.target_rows * LANES
            for unit in range(below.outputs):
                at = unit * LANES
                slope = activation_slope(codes[below.codes + unit], load(memory, outputs + at))
                store(memory, delta + at, load(memory, delta + at) * slope)


@kernel
def _add_gradient(
    chain: Chain, game: Game, columns: Floats, term: int, iteration: int, update: int
) -> None:
    """Draw a batch, and add the gradient of one term of the loss."""
    memory, layers, _, blocks = chain
    split = game.first_of_discriminator
    g_first, g_last, d_first, d_last = layers[0], layers[split - 1], layers[split], layers[-1]
    features = g_last.outputs
    deviation = _noise_deviation(game.instance_noise, iteration)
    for block in range(blocks):
        key = block_key(game.seed, iteration, update, block)
        clean = d_input = d_first.source + block * d_first.inputs * LANES
        if term == REAL:
            fill_rows(memory, d_input, columns, np.intp(0), key)
        else:
            g_input = g_first.source + block * g_first.inputs * LANES
            fill_noise(memory, g_input, game.latent, game.latent_size, key)
            fill_rows(memory, g_input + game.latent_size * LANES, columns, features, key)
            fill_rows(memory, d_input + features * LANES, columns, features, key)
            _forward(chain, np.intp(0), split, block)
            clean = g_last.target + block * g_last.target_rows * LANES
        for feature in range(features if deviation > 0 else 0):
            noise = deviation * jitter(key, term == REAL, feature)
            store(memory, d_input + feature * LANES, load(memory, clean + feature * LANES) + noise)
        _forward(chain, split, len(layers), block)
        at = block * LANES
        slope = loss_slopes(game.loss, load(memory, d_last.target + at))[term]
        weight = load(memory, game.mean + at)
        store(memory, d_last.delta + at, where(weight, weight * slope, 0))
    if term == GENERATOR:
        _backward(chain, np.intp(0), split)
    else:
        _backward(chain, split, len(layers))


@kernel
def _step(memory: Floats, network: Optimiser, iteration: int, step: int) -> None:
    """Apply Adam's `step`-th update, clip, average, and clear the gradient."""
    beta1, beta2, length = network.beta1, network.beta2, network.length
    rate = _annealed_rate(network.learning_rate, network.annealing, iteration) / (1 - beta1**step)
    unbias = 1 / math.sqrt(1 - beta2**step)
    decay = _average_decay(network.averaging, step)
    for at in range(network.start, network.start + length, LANES):
        gradient = load(memory, at + GRADIENT * length)
        momentum = beta1 * load(memory, at + MOMENTUM * length) + (1 - beta1) * gradient
        variance = beta2 * load(memory, at + VARIANCE * length) + (1 - beta2) * gradient * gradient
        weights = load(memory, at) - rate * momentum / (sqrt(variance) * unbias + ADAM_EPSILON)
        weights = at_most(at_least(weights, -network.bound), network.bound)
        average = weights + decay * (load(memory, at + AVERAGE * length) - weights)
        store(memory, at, weights)
        store(memory, at + MOMENTUM * length, momentum)
        store(memory, at + VARIANCE * length, variance)
        store(memory, at + AVERAGE * length, average)
        store(memory, at + GRADIENT * length, splat(0))


@entry
def advance(
    chain: Chain, game: Game, columns: Floats, g: Optimiser, d: Optimiser, done: int, count: int
) -> None:
    """Train for `count` iterations, `done` having passed since the initial state."""
    mode = swap_float_mode(FLUSH_DENORMALS)
    for passed in range(done, done + count):
        iteration = game.initial_iteration + passed
        for update in range(d.updates):
            for term in range(REAL, FAKE + 1):
                _add_gradient(chain, game, columns, term, iteration, update)
            _step(chain.memory, d, iteration, d.initial_steps + passed * d.updates + update + 1)
        for update in range(g.updates):
            _add_gradient(chain, game, columns, np.intp(GENERATOR), iteration, d.updates + update)
            _step(chain.memory, g, iteration, g.initial_steps + passed * g.updates + update + 1)
    swap_float_mode(mode)


@entry
def generate(chain: Chain, inputs: Floats, outputs: Floats) -> None:
    """Pass (rows, features) through a chain that has room for one block."""
    memory, layers, _, _ = chain
    source, target = layers[0].source, layers[-1].target
    mode = swap_float_mode(FLUSH_DENORMALS)
    for start in range(0, len(inputs), LANES):
        lanes = min(LANES, len(inputs) - start)
        for lane in range(lanes):
            for feature in range(inputs.shape[1]):
                memory[np.uintp(source + feature * LANES + lane)] = inputs[start + lane, feature]
        _forward(chain, np.intp(0), len(layers), np.intp(0))
        for lane in range(lanes):
            for feature in range(outputs.shape[1]):
                outputs[start + lane, feature] = memory[np.uintp(target + feature * LANES + lane)]
    swap_float_mode(mode)
