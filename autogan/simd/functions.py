"""Elementary functions on vectors, accurate to float32. The C library's do not vectorise."""

import math

from autogan.simd.jit import inline
from autogan.simd.vector import Vector, at_least, at_most, exponent, power_of_two, rint

_LN2 = math.log(2)


@inline
def exp(x: Vector) -> Vector:
    """Saturates at exp(±80), where neither it nor its reciprocal overflows or is denormal."""
    x = at_most(at_least(x, -80), 80)
    n = rint(x * (1 / _LN2))
    r = x - n * _LN2
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * power_of_two(n)


@inline
def log1p(x: Vector) -> Vector:
    """log(1 + x) for x in [-0.5, 1], by the series of 2 artanh(x / (2 + x))."""
    s = x / (2 + x)
    q = s * s
    return s * (2 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9 + q * (2 / 11))))))


@inline
def log(x: Vector) -> Vector:
    """For positive, finite x."""
    n = exponent(x * math.sqrt(2))
    return n * _LN2 + log1p(x * power_of_two(-n) - 1)


@inline
def sin(x: Vector) -> Vector:
    """For x in [-π/2, π/2]."""
    q = x * x
    tail = 1 / 120 - q * (1 / 5040 - q * (1 / 362880 - q * (1 / 39916800)))
    return x * (1 - q * (1 / 6 - q * tail))


@inline
def sigmoid(x: Vector) -> Vector:
    return 1 / (1 + exp(-x))
