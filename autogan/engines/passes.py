"""Forward and backward passes in Numba, for every kind of stage.

One compilation serves every architecture, because a chain of stages reaches these kernels as tables
of offsets into a single float32 array. A buffer holds a vector of `LANES` rows for each feature.
A whole team calls each of them, and has met again when it returns from `forward` or `backward`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autogan.activations import activate, activation_slope
from autogan.architecture import (
    GUMBEL_FLOOR,
    MEAN,
    NORM_EPSILON,
    NORM_MOMENTUM,
    SCALE,
    SHIFT,
    SPREAD,
    TEMPERATURE,
)
from autogan.noise import Key, normal, split
from autogan.simd.functions import exp, log
from autogan.simd.jit import inline, kernel
from autogan.simd.products import add_outer, multiply, pack
from autogan.simd.team import Team, groups, meet, own, within
from autogan.simd.vector import (
    LANES,
    Floats,
    Vector,
    at_least,
    load,
    rint,
    splat,
    store,
    total,
    uniform,
    where,
)

KINDS = ("product", "normalise", "embed", "select", "choose", "dropout", "jitter", "roll")
_PRODUCT, _NORMALISE, _EMBED, _SELECT, _CHOOSE, _DROPOUT, _JITTER, _ROLL = range(len(KINDS))

GRADIENT = 4  # A network's memory holds the four rows of its state, then this one.
STATISTICS = 4  # Vectors that a normalisation keeps for each channel.
_CENTRE, _INVERSE, _FIRST_SUM, _SECOND_SUM = (index * LANES for index in range(STATISTICS))

_OFFSETS = (
    *("source", "target", "source_delta", "delta"),  # Within a block. A delta is a loss's gradient.
    *("weights", "gradient", "statistics"),
    "codes",  # Where the channels' activation codes start, or -1.
    *("by_target", "by_source", "by_tap"),  # The first of a product's sums of links, three ways.
    "shift",  # To the mirror, if the product is in bfloat16. Otherwise 0.
    "turned",  # Room for the transposed weights, if the backward product reads a copy. Otherwise 0.
)
_COUNTS = ("kind", "inputs", "outputs", "channels", "columns", "rows", "depth", "taps")
_WHOLE = (*_OFFSETS, *_COUNTS, "width", "reach")
STAGE = np.dtype([*((name, np.intp) for name in _WHOLE), ("rate", np.float64)])

Table = NDArray[Any]
Entry = Any  # A record of `STAGE`.


class Chain(NamedTuple):
    """Stages that feed each other, and the memory in which they do.

    Sum i has the `links` from `bounds[i]` to `bounds[i + 1]`. In each block, `labels` locates the
    one-hot labels, and `share` each row's weight in a mean, which is zero past the batch's end.
    """

    memory: Floats
    stages: Table
    codes: Table
    links: Table
    bounds: Table
    blocks: int
    stride: int
    rows: int
    labels: int
    classes: int
    share: int
    team: Team


class Mode(NamedTuple):
    """Whether a pass is in training, and then its random key and its instance noise."""

    training: bool
    key: Key
    deviation: float


@inline
def stage_key(key: Key, stage: int, block: int) -> Key:
    return split(split(key, stage), block)


@inline
def _pack(chain: Chain, start: int, vectors: int, apart: int, shift: int) -> None:
    part = own(chain.team, vectors)
    pack(chain.memory, start + part.start * LANES, len(part) * LANES, np.intp(apart), shift)


@kernel
def _turn(chain: Chain, stage: Entry) -> None:
    for column in own(chain.team, stage.columns):
        for row in range(stage.rows):
            weight = chain.memory[np.uintp(stage.weights + row * stage.columns + column)]
            chain.memory[np.uintp(stage.turned + column * stage.rows + row)] = weight
    meet(chain.team)


@kernel
def _multiply(chain: Chain, stage: Entry, base: int, transposed: np.bool_) -> None:
    memory, matrix, shift = chain.memory, stage.weights, stage.shift
    if transposed:
        out, size, rows, first = stage.source_delta, stage.inputs, stage.depth, stage.by_source
        steps, factor, length = (np.intp(1), stage.columns), stage.delta, stage.outputs
        if stage.turned:
            matrix, steps = stage.turned, (stage.rows, np.intp(1))
            if not base:
                _turn(chain, stage)
    else:
        out, size, rows, first = stage.target, stage.outputs, stage.rows, stage.by_target
        steps, factor, length = (stage.columns, np.intp(1)), stage.source, stage.inputs
    if shift:
        _pack(chain, base + factor, length, LANES, shift)
        if not base:
            _pack(chain, stage.weights, -(-stage.rows * stage.columns // LANES), steps[1], shift)
        meet(chain.team)
    units = own(chain.team, size)
    for position in groups(units, rows):
        start, end = chain.bounds[first + position], chain.bounds[first + position + 1]
        packed = start if not shift else end if transposed else end - 1  # All but the bias.
        at, links = base + out + position * rows * LANES, (base, start, packed, end)
        part = within(units, position, rows)
        multiply(memory, chain.links, at, part, matrix, steps, links, shift)


@kernel
def _add_weight_gradient(chain: Chain, stage: Entry) -> None:
    if stage.shift:
        for base in range(0, chain.blocks * chain.stride, chain.stride):
            for start, size in ((stage.source, stage.inputs), (stage.delta, stage.outputs)):
                _pack(chain, base + start, size, LANES // 2, stage.shift)
        meet(chain.team)
    bias = stage.taps - 1
    for tap in range(stage.taps):
        links = (chain.bounds[stage.by_tap + tap], chain.bounds[stage.by_tap + tap + 1])
        rows, shift = own(chain.team, stage.rows), 0
        if tap < bias:
            rows, shift = within(own(chain.team, bias * stage.rows), tap, stage.rows), stage.shift
        out = (stage.gradient + tap * stage.depth, rows, stage.columns)
        add_outer(chain.memory, chain.links, out, links, chain.blocks, chain.stride, shift)
    if stage.shift:
        meet(chain.team)


@inline
def _add(memory: Floats, at: int, value: Vector) -> None:
    store(memory, at, load(memory, at) + value)


@inline
def _take_sum(memory: Floats, at: int) -> float:
    value = total(load(memory, at))
    store(memory, at, splat(0))
    return value


@kernel
def _measure(chain: Chain, stage: Entry, training: bool) -> None:
    """Find each channel's centre and inverse deviation: the batch's own, or the running ones."""
    memory, positions = chain.memory, stage.outputs // stage.channels
    channels = own(chain.team, stage.channels)
    for block in range(chain.blocks if training else 0):
        base, share = block * chain.stride, load(memory, block * chain.stride + chain.share)
        for position in range(positions):
            for channel in channels:
                at = base + (position * stage.channels + channel) * LANES
                # Sums about one of the values lose nothing to cancellation.
                x = load(memory, stage.source + at) - memory[stage.source + channel * LANES]
                sums = stage.statistics + channel * STATISTICS * LANES
                _add(memory, sums + _FIRST_SUM, where(share, share * x, 0))
                _add(memory, sums + _SECOND_SUM, where(share, share * x * x, 0))
    for channel in channels:
        row = stage.weights + channel * stage.columns
        sums = stage.statistics + channel * STATISTICS * LANES
        mean, variance = float(memory[row + MEAN]), float(memory[row + SPREAD])
        if training:
            offset, count = _take_sum(memory, sums + _FIRST_SUM) / positions, chain.rows * positions
            mean = memory[stage.source + channel * LANES] + offset
            variance = max(_take_sum(memory, sums + _SECOND_SUM) / positions - offset**2, 0.0)
            memory[row + MEAN] += NORM_MOMENTUM * (mean - memory[row + MEAN])
            unbiased = variance * count / (count - 1)
            memory[row + SPREAD] += NORM_MOMENTUM * (unbiased - memory[row + SPREAD])
        store(memory, sums + _CENTRE, splat(mean))
        store(memory, sums + _INVERSE, splat(1 / math.sqrt(variance + NORM_EPSILON)))
    meet(chain.team)


@inline
def _standardised(memory: Floats, at: int, sums: int) -> Vector:
    return (load(memory, at) - load(memory, sums + _CENTRE)) * load(memory, sums + _INVERSE)


@kernel
def _normalise(chain: Chain, stage: Entry, base: int) -> None:
    memory, units = chain.memory, own(chain.team, stage.outputs)
    at = base + units.start * LANES
    for position in groups(units, stage.channels):
        for channel in within(units, position, stage.channels):
            row = stage.weights + channel * stage.columns
            sums = stage.statistics + channel * STATISTICS * LANES
            x = _standardised(memory, stage.source + at, sums)
            store(memory, stage.target + at, x * memory[row + SCALE] + memory[row + SHIFT])
            at += LANES


@kernel
def _normalise_backward(chain: Chain, stage: Entry, trained: bool) -> None:
    memory, positions = chain.memory, stage.outputs // stage.channels
    channels = own(chain.team, stage.channels)
    for block in range(chain.blocks):
        for position in range(positions):
            for channel in channels:
                at = block * chain.stride + (position * stage.channels + channel) * LANES
                sums = stage.statistics + channel * STATISTICS * LANES
                delta = load(memory, stage.delta + at)
                x = _standardised(memory, stage.source + at, sums)
                _add(memory, sums + _FIRST_SUM, delta)
                _add(memory, sums + _SECOND_SUM, delta * x)
    for channel in channels:
        for column, place in ((SHIFT, _FIRST_SUM), (SCALE, _SECOND_SUM)):
            at = stage.statistics + channel * STATISTICS * LANES + place
            gradient = total(load(memory, at))
            store(memory, at, splat(gradient / positions))
            if trained:
                memory[stage.gradient + channel * stage.columns + column] += gradient
    for block in range(chain.blocks):
        share = load(memory, block * chain.stride + chain.share)
        for position in range(positions):
            for channel in channels:
                at = block * chain.stride + (position * stage.channels + channel) * LANES
                sums = stage.statistics + channel * STATISTICS * LANES
                x = _standardised(memory, stage.source + at, sums)
                common = load(memory, sums + _FIRST_SUM) + x * load(memory, sums + _SECOND_SUM)
                scale = memory[stage.weights + channel * stage.columns + SCALE]
                rest = load(memory, stage.delta + at) - share * common
                store(memory, stage.source_delta + at, scale * load(memory, sums + _INVERSE) * rest)
    for channel in channels:
        for place in (_FIRST_SUM, _SECOND_SUM):
            store(memory, stage.statistics + channel * STATISTICS * LANES + place, splat(0))


@kernel
def _scale_each(
    chain: Chain, stage: Entry, base: int, key: Key, training: bool, source: int, target: int
) -> None:
    """The stages that multiply each value by a factor, which also multiplies its delta."""
    memory = chain.memory
    for unit in own(chain.team, stage.outputs):
        factor = splat(1)
        if stage.kind == _DROPOUT and training:
            factor = (uniform(split(key, unit)) > stage.rate) * (1 / (1 - stage.rate))
        elif stage.kind == _EMBED:
            factor = splat(0)
            for label in range(chain.classes):
                weight = memory[stage.weights + unit * stage.columns + label]
                factor = factor + weight * load(memory, base + chain.labels + label * LANES)
        at = base + unit * LANES
        store(memory, target + at, factor * load(memory, source + at))


@kernel
def _add_embedding_gradient(chain: Chain, stage: Entry, base: int) -> None:
    memory = chain.memory
    for unit in own(chain.team, stage.outputs):
        at = base + unit * LANES
        product = load(memory, stage.delta + at) * load(memory, stage.source + at)
        for label in range(chain.classes):
            chosen = product * load(memory, base + chain.labels + label * LANES)
            memory[stage.gradient + unit * stage.columns + label] += total(chosen)


@kernel
def _roll(chain: Chain, stage: Entry, base: int, key: Key, backward: np.bool_) -> None:
    """Each lane takes the pass for its own shift. Deltas move the opposite way."""
    source, target = (stage.delta, stage.source_delta) if backward else (stage.source, stage.target)
    line, sign = stage.width * stage.channels * LANES, -1 if backward else 1
    memory, part = chain.memory, own(chain.team, line // LANES)
    drawn = rint((uniform(split(key, 0)) - 0.5) * (2 * stage.reach + 1))
    for shift in range(-stage.reach, stage.reach + 1):
        is_other, step = drawn - shift, sign * shift * stage.channels * LANES % line
        for start in range(base, base + stage.outputs * LANES, line):
            for at in range(part.start * LANES, part.stop * LANES, LANES):
                moved = at + step if at + step < line else at + step - line
                value = load(memory, source + start + moved)
                if shift > -stage.reach:
                    value = where(is_other, load(memory, target + start + at), value)
                store(memory, target + start + at, value)


@kernel
def _choose(chain: Chain, stage: Entry, base: int, key: Key) -> None:
    """The Gumbel trick. The softmax is left in place of the logits, for the backward pass."""
    memory, first = chain.memory, chain.bounds[stage.by_target]
    meet(chain.team)
    for span in own(chain.team, chain.bounds[stage.by_target + 1] - first):
        start, size = chain.links[first + span, 0], chain.links[first + span, 1]
        units = range(base + start, base + start + size * LANES, LANES)
        largest, exponentials = splat(-math.inf), splat(0)
        for at in units:
            gumbel = -log(GUMBEL_FLOOR - log(uniform(split(key, (at - base) // LANES))))
            noisy = load(memory, stage.source + at) + gumbel
            store(memory, stage.source + at, noisy)
            largest = at_least(largest, noisy)
        for at in units:
            noisy = load(memory, stage.source + at)
            store(memory, stage.target + at, where(noisy < largest, 0, 1))
            exponential = exp((noisy - largest) * (1 / TEMPERATURE))
            store(memory, stage.source + at, exponential)
            exponentials = exponentials + exponential
        scale = 1 / exponentials
        for at in units:
            store(memory, stage.source + at, load(memory, stage.source + at) * scale)


@kernel
def _choose_backward(chain: Chain, stage: Entry, base: int) -> None:
    memory, first = chain.memory, chain.bounds[stage.by_target]
    meet(chain.team)
    for span in own(chain.team, chain.bounds[stage.by_target + 1] - first):
        start, size = chain.links[first + span, 0], chain.links[first + span, 1]
        units, mean = range(base + start, base + start + size * LANES, LANES), splat(0)
        for at in units:
            mean = mean + load(memory, stage.source + at) * load(memory, stage.delta + at)
        for at in units:
            slope = load(memory, stage.source + at) * (1 / TEMPERATURE)
            store(memory, stage.source_delta + at, slope * (load(memory, stage.delta + at) - mean))


@inline
def _activate(chain: Chain, stage: Entry, base: int, backward: bool) -> None:
    memory, units = chain.memory, own(chain.team, stage.outputs if stage.codes >= 0 else 0)
    at = base + units.start * LANES
    for position in groups(units, stage.channels):
        for channel in within(units, position, stage.channels):
            code, value = chain.codes[stage.codes + channel], load(memory, stage.target + at)
            if backward:
                delta = load(memory, stage.delta + at) * activation_slope(code, value)
                store(memory, stage.delta + at, delta)
            else:
                store(memory, stage.target + at, activate(code, value))
            at += LANES


@kernel
def forward(chain: Chain, first: int, last: int, mode: Mode) -> None:
    memory = chain.memory
    for index in range(first, last):
        stage = chain.stages[index]
        if stage.kind == _NORMALISE:
            _measure(chain, stage, mode.training)
        for block in range(chain.blocks):
            base, key = block * chain.stride, stage_key(mode.key, index, block)
            if stage.kind == _PRODUCT:
                _multiply(chain, stage, base, np.False_)
            elif stage.kind == _NORMALISE:
                _normalise(chain, stage, base)
            elif stage.kind == _SELECT:
                kept = splat(0)
                for at in range(base, base + stage.inputs * LANES, LANES):
                    kept = kept + load(memory, stage.source + at) * load(memory, chain.labels + at)
                if chain.team.member == 0:
                    store(memory, stage.target + base, kept)
            elif stage.kind == _ROLL and mode.training:
                _roll(chain, stage, base, key, np.False_)
            elif stage.kind == _JITTER and mode.training:
                for unit in own(chain.team, stage.outputs):
                    at, noise = base + unit * LANES, mode.deviation * normal(split(key, unit))
                    store(memory, stage.target + at, load(memory, stage.source + at) + noise)
            else:
                _scale_each(chain, stage, base, key, mode.training, stage.source, stage.target)
                if stage.kind == _CHOOSE and mode.training:
                    _choose(chain, stage, base, key)
            _activate(chain, stage, base, False)
        meet(chain.team)


@kernel
def backward(chain: Chain, first: int, last_trained: int, mode: Mode) -> None:
    """Propagate down to stage `first`, adding to the gradients of those below `last_trained`."""
    memory = chain.memory
    for index in range(len(chain.stages) - 1, first - 1, -1):
        stage, trained = chain.stages[index], index < last_trained
        for block in range(chain.blocks):
            _activate(chain, stage, block * chain.stride, True)
            if stage.kind == _EMBED and trained:
                _add_embedding_gradient(chain, stage, block * chain.stride)
        if stage.codes >= 0:
            meet(chain.team)
        if stage.kind == _PRODUCT and trained:
            _add_weight_gradient(chain, stage)
        if stage.kind == _NORMALISE:
            _normalise_backward(chain, stage, trained)
            meet(chain.team)
            continue
        for block in range(chain.blocks if index > first else 0):
            base, key = block * chain.stride, stage_key(mode.key, index, block)
            if stage.kind == _PRODUCT:
                _multiply(chain, stage, base, np.True_)
            elif stage.kind == _ROLL:
                _roll(chain, stage, base, key, np.True_)
            elif stage.kind == _SELECT:
                delta = load(memory, stage.delta + base)
                for label in own(chain.team, stage.inputs):
                    at = base + label * LANES
                    store(memory, stage.source_delta + at, delta * load(memory, chain.labels + at))
            else:
                _scale_each(chain, stage, base, key, mode.training, stage.delta, stage.source_delta)
                if stage.kind == _CHOOSE:
                    _choose_backward(chain, stage, base)
        meet(chain.team)
