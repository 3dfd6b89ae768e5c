"""What Python calls in the compiled engine: whole stretches of training, and inference.

G's stages and D's form one chain, so G's output buffer is D's input. Real rows are written there.
"""

import math
from typing import NamedTuple

import numpy as np

from autogan.batches import batch_key, fill_rows
from autogan.engines.passes import GRADIENT, Chain, Mode, backward, forward
from autogan.losses import FAKE, GENERATOR, REAL, loss_slopes
from autogan.noise import Key, fill_noise, split
from autogan.simd.functions import exp
from autogan.simd.jit import entry, inline, kernel
from autogan.simd.team import meet, own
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

_annealed_rate = kernel(annealed_rate)
_average_decay = kernel(average_decay)
_noise_deviation = kernel(noise_deviation)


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
    """What the two networks share. D's gradient goes no lower than `first_of_d_weights`."""

    first_of_d: int
    first_of_d_weights: int
    loss: int
    latent: int
    latent_size: int
    instance_noise: float
    lasting_noise: float
    seed: Key
    initial_iteration: int


@inline
def pass_key(key: Key, term: int) -> Key:
    """For dropout and instance noise. The batch's blocks take the keys from 0 up."""
    return split(key, -2 - term)


@kernel
def _add_gradient(
    chain: Chain, game: Game, columns: Floats, term: int, iteration: int, update: int
) -> None:
    """Draw a batch, and add the gradient of one term of the loss."""
    memory, stages = chain.memory, chain.stages
    key, data = batch_key(game.seed, iteration, update), stages[game.first_of_d]
    for block in own(chain.team, chain.blocks):
        base, draw = block * chain.stride, split(key, block)
        fill_rows(memory, base + chain.labels, columns, data.inputs, len(columns), draw)
        if term == REAL:
            fill_rows(memory, base + data.source, columns, np.intp(0), data.inputs, draw)
        else:
            fill_noise(memory, base + stages[0].source, game.latent, game.latent_size, draw)
    meet(chain.team)
    deviation = _noise_deviation(game.instance_noise, game.lasting_noise, iteration)
    mode = Mode(True, pass_key(key, term), deviation)
    forward(chain, game.first_of_d if term == REAL else 0, len(stages), mode)
    for block in own(chain.team, chain.blocks):
        base = block * chain.stride
        slope = loss_slopes(game.loss, load(memory, base + stages[-1].target))[term]
        share = load(memory, base + chain.share)
        store(memory, base + stages[-1].delta, where(share, share * slope, 0))
    meet(chain.team)
    if term == GENERATOR:
        backward(chain, np.intp(0), game.first_of_d, mode)
    else:
        backward(chain, game.first_of_d_weights, len(stages), mode)


@kernel
def _step(chain: Chain, network: Optimiser, iteration: int, step: int) -> None:
    """Apply Adam's `step`-th update, clip, average, and clear the gradient."""
    memory, beta1, beta2, length = chain.memory, network.beta1, network.beta2, network.length
    rate = _annealed_rate(network.learning_rate, network.annealing, iteration) / (1 - beta1**step)
    unbias = 1 / math.sqrt(1 - beta2**step)
    decay = _average_decay(network.averaging, step)
    for vector in own(chain.team, length // LANES):
        at = network.start + vector * LANES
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
    meet(chain.team)


@entry
def advance(
    chain: Chain, game: Game, columns: Floats, g: Optimiser, d: Optimiser, done: int, count: int
) -> None:
    """Train for `count` iterations, `done` having passed since the initial state."""
    floats = swap_float_mode(FLUSH_DENORMALS)
    for passed in range(done, done + count):
        iteration = game.initial_iteration + passed
        for update in range(d.updates):
            for term in range(REAL, FAKE + 1):
                _add_gradient(chain, game, columns, term, iteration, update)
            _step(chain, d, iteration, d.initial_steps + passed * d.updates + update + 1)
        for update in range(g.updates):
            _add_gradient(chain, game, columns, np.intp(GENERATOR), iteration, d.updates + update)
            _step(chain, g, iteration, g.initial_steps + passed * g.updates + update + 1)
    swap_float_mode(floats)


@kernel
def _supervise(chain: Chain, base: int) -> None:
    """Set the last delta: by cross-entropy with the labels, or else by mean squared error with the
    input."""
    memory, first, last = chain.memory, chain.stages[0], chain.stages[-1]
    share = load(memory, base + chain.share)
    units = range(base, base + last.outputs * LANES, LANES)
    largest, exponentials = splat(-math.inf), splat(0)
    if chain.classes:
        for at in units:
            largest = at_least(largest, load(memory, last.target + at))
        for at in units:
            exponentials = exponentials + exp(load(memory, last.target + at) - largest)
    for at in units:
        output = load(memory, last.target + at)
        if chain.classes:
            slope = exp(output - largest) / exponentials - load(memory, chain.labels + at)
        else:
            slope = (output - load(memory, first.source + at)) * (2 / last.outputs)
        store(memory, last.delta + at, share * slope)


@entry
def learn(chain: Chain, columns: Floats, network: Optimiser, seed: Key, steps: int) -> None:
    """Train a classifier or, if the chain has no classes, an autoencoder."""
    floats, first = swap_float_mode(FLUSH_DENORMALS), chain.stages[0]
    for step in range(steps):
        key = batch_key(seed, step, 0)
        for block in range(chain.blocks):
            base, draw = block * chain.stride, split(key, block)
            fill_rows(chain.memory, base + first.source, columns, np.intp(0), first.inputs, draw)
            fill_rows(chain.memory, base + chain.labels, columns, first.inputs, len(columns), draw)
        mode = Mode(True, pass_key(key, 0), 0.0)
        forward(chain, np.intp(0), len(chain.stages), mode)
        for block in range(chain.blocks):
            _supervise(chain, block * chain.stride)
        backward(chain, np.intp(0), len(chain.stages), mode)
        _step(chain, network, step, step + 1)
    swap_float_mode(floats)


@entry
def infer(chain: Chain, inputs: Floats, outputs: Floats) -> None:
    """Pass rows, each followed by any one-hot label, through a chain of one block."""
    memory, first, target = chain.memory, chain.stages[0], chain.stages[-1].target
    floats = swap_float_mode(FLUSH_DENORMALS)
    for start in range(0, len(inputs), LANES):
        lanes = min(LANES, len(inputs) - start)
        for lane in range(lanes):
            row = inputs[start + lane]
            for feature in range(first.inputs):
                memory[np.uintp(first.source + feature * LANES + lane)] = row[feature]
            for label in range(chain.classes):
                memory[np.uintp(chain.labels + label * LANES + lane)] = row[first.inputs + label]
        forward(chain, np.intp(0), len(chain.stages), Mode(False, Key(0), 0.0))
        for lane in range(lanes):
            for feature in range(outputs.shape[1]):
                outputs[start + lane, feature] = memory[np.uintp(target + feature * LANES + lane)]
    swap_float_mode(floats)
