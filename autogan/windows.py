"""The geometry of convolutions: which input each tap of the kernel carries to which output."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


class Shape(NamedTuple):
    """A map, stored flat with channels last. A vector is a map of one position."""

    height: int
    width: int
    channels: int

    @classmethod
    def vector(cls, size: int) -> "Shape":
        return cls(1, 1, size)

    @property
    def positions(self) -> int:
        return self.height * self.width

    @property
    def size(self) -> int:
        return self.positions * self.channels

    def shrunk(self, stride: int, channels: int) -> "Shape":
        return Shape(-(-self.height // stride), -(-self.width // stride), channels)


class Window(NamedTuple):
    """`down` is a strided convolution, `transposed` its transpose, and `nearest` repeats each
    position before a convolution of stride 1. Sides are divided or multiplied by the stride, with
    the smaller one rounded up."""

    kind: str
    kernel: int
    stride: int

    def padding(self, large: int) -> tuple[int, int]:
        """Zeros before and after a side of the larger map."""
        stride = 1 if self.kind == "nearest" else self.stride
        total = -large % stride + self.kernel - stride
        return total // 2, total - total // 2


class Taps(NamedTuple):
    """One entry for each time that a tap of the kernel joins two positions."""

    tap: Indices
    source: Indices
    target: Indices


def _along_side(window: Window, source: int, target: int) -> Taps:
    large = source if window.kind == "down" else target
    tap, centre = np.indices((window.kernel, source if window.kind == "transposed" else target))
    stride = 1 if window.kind == "nearest" else window.stride
    reached = centre * stride + tap - window.padding(large)[0]
    inside = (reached >= 0) & (reached < large)
    tap, centre, reached = tap[inside], centre[inside], reached[inside]
    if window.kind == "transposed":
        return Taps(tap, centre, reached)
    return Taps(tap, reached // (window.stride // stride), centre)


@lru_cache(256)
def count_taps(window: Window, source: Shape, target: Shape) -> int:
    down, across = (len(_along_side(window, source[i], target[i]).tap) for i in range(2))
    return down * across


def taps(window: Window, source: Shape, target: Shape) -> Taps:
    down, across = (_along_side(window, source[i], target[i]) for i in range(2))
    widths = (window.kernel, source.width, target.width)
    parts = zip(down, across, widths, strict=True)
    return Taps(*(np.add.outer(row * width, column).ravel() for row, column, width in parts))
