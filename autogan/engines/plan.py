"""Lays a chain of networks out in memory for the compiled passes."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from autogan.activations import ACTIVATIONS
from autogan.architecture import Stage, parameters
from autogan.engines.passes import GRADIENT, KINDS, STAGE, STATISTICS, Chain
from autogan.simd.team import ALONE
from autogan.simd.vector import LANES, Floats, aligned_zeros, whole_vectors
from autogan.windows import Indices, Taps, taps

_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
_WIDE = 12  # Channels on both sides, from which packing or transposing pays.
_REUSED = 8  # Products with each weight for a row, so that transposing it costs little.
_ONE_TAP = Taps(*np.zeros((3, 1), np.intp))


class Plan:
    """Each block of `LANES` rows has a stretch of memory with all its buffers. After the blocks
    come the statistics of normalisations, transposed weights, and each network's state and
    gradient. With `bfloat16`, a mirror of all that follows, for convolutions that gain by it."""

    def __init__(
        self, networks: Sequence[Sequence[Stage]], classes: int, rows: int, bfloat16: bool = False
    ) -> None:
        stages, blocks = [stage for network in networks for stage in network], whole_vectors(rows)
        self._size = self._link_count = self._sum_count = 0
        self._links: list[Indices] = []
        self._bounds: list[Indices] = []
        self._labels, self._ones, share = map(self._reserve, (classes, 1, 1))
        sizes = [stages[0].source.size, *(stage.target.size for stage in stages)]
        buffers = list(map(self._reserve, sizes))
        # A stage's delta is dead once the next one down is known, so two buffers take turns.
        deltas = [self._reserve(max(sizes)) for _ in range(2)]
        self._reserve(1 - self._size // LANES % 2)  # Blocks an odd way apart share no cache sets.
        stride = self._size
        self._size *= blocks

        table, codes = np.zeros(len(stages), STAGE), list[int]()
        wide = [s.window is not None and min(s.rows, s.source.channels) >= _WIDE for s in stages]
        for index, (stage, entry) in enumerate(zip(stages, table, strict=True)):
            entry["kind"], entry["rate"] = KINDS.index(stage.kind), stage.rate
            entry["source"], entry["target"] = buffers[index : index + 2]
            entry["source_delta"], entry["delta"] = deltas[index % 2], deltas[1 - index % 2]
            entry["inputs"], entry["outputs"] = sizes[index : index + 2]
            entry["channels"], entry["columns"] = stage.target.channels, sum(stage.columns)
            entry["width"], entry["reach"], entry["codes"] = stage.target.width, stage.reach, -1
            if any(name != "identity" for name, _ in stage.activations):
                entry["codes"] = len(codes)
                codes += (_CODES[name] for name, count in stage.activations for _ in range(count))
            if stage.kind == "normalise":
                entry["statistics"] = self._reserve(STATISTICS * stage.target.channels)
            if wide[index] and not bfloat16 and stage.products >= _REUSED * stage.parameters:
                entry["turned"] = self._reserve(whole_vectors(stage.parameters))
            if stage.kind == "product":
                self._link(stage, entry)
            if stage.kind == "choose":
                starts, widths = np.transpose(stage.spans)
                entry["by_target"] = self._add_sums(0 * starts, 1, starts * LANES, widths, widths)

        self.extents: list[tuple[int, int]] = []
        weights, gradients = [], []
        for network in networks:
            length = whole_vectors(parameters(network)) * LANES
            start = self._reserve((GRADIENT + 1) * length // LANES)
            self.extents.append((start, length))
            *offsets, _ = accumulate((stage.parameters for stage in network), initial=start)
            weights += offsets
            gradients += [offset + GRADIENT * length for offset in offsets]
        table["weights"], table["gradient"] = weights, gradients
        self._counts = list(map(parameters, networks))

        if bfloat16 and any(wide):
            table["shift"][wide] = self._reserve(self._size // LANES)
        memory = aligned_zeros(self._size)
        in_blocks = memory[: blocks * stride].reshape(blocks, stride)
        in_blocks[:, self._ones : self._ones + LANES] = 1
        in_blocks[:, share : share + LANES].flat[:rows] = 1 / rows
        links, bounds = np.vstack(self._links), np.concatenate([[0], *self._bounds])
        tables = (memory, table, np.array(codes, np.uint8), links, bounds)
        self.chain = Chain(*tables, blocks, stride, rows, self._labels, classes, share, ALONE)

    def _reserve(self, vectors: int) -> int:
        self._size += vectors * LANES
        return self._size - vectors * LANES

    def _add_sums(self, owners: Indices, count: int, *columns: Indices) -> int:
        """Store links in order of the sum that owns them. Returns the first sum's number."""
        self._links.append(np.column_stack(columns)[np.argsort(owners, stable=True)])
        self._bounds.append(self._link_count + np.bincount(owners, minlength=count).cumsum())
        self._link_count += len(owners)
        self._sum_count += count
        return self._sum_count - count

    def _link(self, stage: Stage, entry: Any) -> None:
        """The label and the bias are one more tap, which joins every output to the same rows."""
        if stage.window is None:
            (tap, source, target), depth, count = _ONE_TAP, stage.source.size, 1
        else:
            tap, source, target = taps(stage.window, stage.source, stage.target)
            depth, count = stage.source.channels, stage.window.kernel**2
        rows, positions = stage.rows, stage.target.size // stage.rows
        entry["rows"], entry["depth"], entry["taps"] = rows, depth, count + 1
        own, extra = slice(len(tap)), np.ones(positions, np.intp)
        values = entry["source"] + source * depth * LANES
        values = np.concatenate([values, extra * (self._ones - stage.labels * LANES)])
        depths = np.concatenate([np.full(len(tap), depth), extra * (stage.labels + 1)])
        tap = np.concatenate([tap, extra * count])
        target = np.concatenate([target, np.arange(positions)])
        deltas, columns = entry["delta"] + target * rows * LANES, tap * depth
        entry["by_target"] = self._add_sums(target, positions, columns, values, depths)
        entry["by_tap"] = self._add_sums(tap, count + 1, deltas, values, depths)
        offsets = columns[own] * (rows if entry["turned"] else 1)
        transposed = (offsets, deltas[own], np.full(len(source), rows))
        entry["by_source"] = self._add_sums(source, stage.source.size // depth, *transposed)

    def values(self, network: int) -> Floats:
        """A view of the network's state: weights, Adam's moments and the weight average."""
        start, length = self.extents[network]
        state = self.chain.memory[start : start + GRADIENT * length].reshape(GRADIENT, length)
        return state[:, : self._counts[network]]
