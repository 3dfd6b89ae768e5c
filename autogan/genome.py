"""The description of a GAN: a frozen, hashable value, with JSON in and out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any

import numpy as np

from autogan.activations import ACTIVATIONS
from autogan.initialisers import INITIALISERS
from autogan.losses import LOSSES
from autogan.noise import LATENTS

ROLES = ("generator", "discriminator")
MAX_DEPTH = 32
_MOST_REMEMBERED = 20_000

# The kinds of layer that each role may have. One of a lower rank never follows one of a higher.
KIND_RANKS = {
    "generator": {"dense": 0, "deconv": 1, "conv": 1},
    "discriminator": {"conv": 0, "dense": 1},
}
# A dense GAN's JSON leaves these genes out while they have their defaults.
_RARE_IN_DENSE = frozenset(
    (
        "normalisation",
        "dropout",
        "kernel",
        "stride",
        "output_kernel",
        "output_stride",
        "conditioning",
        "lasting_noise",
        "translation",
        "saturation",
    )
)


def _name(options: Collection[str], default: Any = MISSING) -> Any:
    wanted = f"Unknown {{name}} {{value!r}}. Choose from {', '.join(options)}."
    rule = {"kinds": (str,), "legal": options.__contains__, "wanted": wanted}
    return field(default=default, metadata=rule)


def _number(low: float, high: float, default: Any = MISSING) -> Any:
    """A number in low..high, whole if the bounds are."""
    kinds, kind = ((int,), "whole number") if isinstance(low, int) else ((float, int), "number")
    wanted = f"{{name}} must be a {kind} from {low:g} to {high:g}, not {{value!r}}."
    rule = {"kinds": kinds, "legal": lambda value: low <= value <= high, "wanted": wanted}
    return field(default=default, metadata=rule)


@cache
def _rules(owner: Any) -> dict[str, Mapping[str, Any]]:
    return {gene.name: dict(gene.metadata) for gene in fields(owner) if gene.metadata}


def gene_names(owner: Any) -> list[str]:
    """The fields of `Layer`, `Network` or `Genome` that hold one value each."""
    return list(_rules(owner))


def check_gene(owner: Any, name: str, value: object) -> None:
    """Raise ValueError unless `value` is legal for that field of `Layer`, `Network` or `Genome`."""
    rule = _rules(owner)[name]
    if type(value) not in rule["kinds"] or not rule["legal"](value):
        raise ValueError(rule["wanted"].format(name=name, value=value))


@cache
def _unstated(owner: Any) -> dict[str, Any]:
    return {gene.name: gene.default for gene in fields(owner) if gene.name in _RARE_IN_DENSE}


def _genes(part: Any, in_full: bool) -> dict[str, Any]:
    unstated = {} if in_full else _unstated(part.__class__)
    values = ((name, getattr(part, name)) for name in _rules(part.__class__))
    return {name: value for name, value in values if value != unstated.get(name)}


def _checker(owner: Any) -> Callable[[Any], None]:
    """It remembers what was legal, since a long log repeats the same few thousand parts."""
    rules = [(name, rule["kinds"], rule["legal"]) for name, rule in _rules(owner).items()]
    read, legal = attrgetter(*gene_names(owner)), dict[tuple[Any, ...], list[type]]()

    def check(part: Any) -> None:
        values = read(part)
        types = [*map(type, values)]
        try:
            if legal[values] == types:
                return
        except (KeyError, TypeError):
            pass
        for (name, kinds, allows), value in zip(rules, values, strict=True):
            if type(value) not in kinds or not allows(value):
                # NumPy's scalars, as from a DataFrame, become plain values that JSON can hold.
                plain = value.item() if isinstance(value, np.generic) else value
                check_gene(owner, name, plain)
                object.__setattr__(part, name, plain)
                types.clear()
        if types and len(legal) < _MOST_REMEMBERED:
            legal[values] = types

    return check


@cache
def _keys(owner: Any) -> tuple[frozenset[str], frozenset[str]]:
    """The keys that JSON may have for `owner`, and those that it must."""
    required = (item.name for item in fields(owner) if item.default is MISSING)
    return frozenset(item.name for item in fields(owner)), frozenset(required)


def _arguments(owner: Any, values: Any, place: str) -> dict[str, Any]:
    """The keyword arguments for `owner` in a JSON object, with no key unknown or missing."""
    if not isinstance(values, dict):
        raise ValueError(f"{place} must be a JSON object, not {type(values).__name__}.")
    known, required = _keys(owner)
    if not known.issuperset(values):
        key = next(key for key in values if key not in known)
        raise ValueError(f"{place} has the unknown key {key!r}. Use {', '.join(sorted(known))}.")
    if not values.keys() >= required:
        raise ValueError(f"{place} lacks the key {min(required - values.keys())!r}. Add it.")
    return values


@dataclass(frozen=True, slots=True, kw_only=True)
class Layer:
    """A hidden layer. `size` counts units, or a convolution's channels.

    In G, `deconv` is a transposed convolution and `conv` repeats each position and then convolves.
    Both multiply the sides by `stride`; the first of either is instead a dense projection onto its
    map. In D, `conv` divides the sides by `stride`. `batch` normalises before the activation, and
    `batch_after` after it.
    """

    kind: str = _name(KIND_RANKS["generator"], "dense")
    size: int = _number(1, 4096)
    activation: str = _name(ACTIVATIONS, "leaky_relu")
    init: str = _name(INITIALISERS, "xavier")
    normalisation: str = _name(("none", "batch", "batch_after"), "none")
    dropout: float = _number(0.0, 0.9, 0.0)
    kernel: int = _number(2, 9, 4)
    stride: int = _number(1, 2, 2)

    def __post_init__(self) -> None:
        _check_layer(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Network:
    """A generator or a discriminator, with its Adam settings. `updates` are per iteration.

    A convolutional G ends in a transposed convolution with `output_kernel` and `output_stride`.
    """

    updates: int = _number(1, 100, 1)
    learning_rate: float = _number(1e-9, 1e9, 1e-3)
    beta1: float = _number(0.0, 0.9999, 0.5)
    beta2: float = _number(0.0, 0.99999, 0.999)
    output_init: str = _name(INITIALISERS, "xavier")
    output_kernel: int = _number(2, 9, 4)
    output_stride: int = _number(1, 2, 2)
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        _check_network(self)
        object.__setattr__(self, "layers", tuple(self.layers))
        if not 1 <= len(self.layers) <= MAX_DEPTH:
            raise ValueError(f"A network needs 1 to {MAX_DEPTH} layers, not {len(self.layers)}.")

    @property
    def is_convolutional(self) -> bool:
        return any(layer.kind != "dense" for layer in self.layers)

    @classmethod
    def from_dict(cls, values: object, role: str) -> Network:
        arguments = _arguments(cls, values, f"The {role}")
        if not isinstance(arguments["layers"], list | tuple):
            raise ValueError(f"The {role}'s layers must be a list.")
        layers: Any = [
            Layer(**_arguments(Layer, layer, f"A layer of the {role}"))
            for layer in arguments["layers"]
        ]
        return cls(**{**arguments, "layers": layers})


@dataclass(frozen=True, slots=True, kw_only=True)
class Genome:
    """A whole GAN.

    G's weights are averaged over about the last `averaging` of the training so far. At iteration t,
    learning rates are divided by 1 + `annealing` t / 1000, and D sees its inputs through Gaussian
    noise of deviation `instance_noise` / (1 + t / 100) + `lasting_noise`. The first term keeps
    early modes from being dropped, and the second hides detail that G cannot copy. D sees each
    image rolled by up to `translation` pixels either way, which makes them hard to learn by heart.
    Labels are read as `one_hot` inputs, or multiply each network's input by a learnt `embedding`.
    `saturation` bounds G's `symmetric` outputs.
    """

    loss: str = _name(LOSSES, "standard")
    latent: str = _name(LATENTS, "normal")
    latent_size: int = _number(1, 4096, 16)
    batch_size: int = _number(1, 4096, 128)
    averaging: float = _number(0.0, 1.0, 0.05)
    annealing: float = _number(0.0, 1e3, 0.0)
    instance_noise: float = _number(0.0, 1e3, 0.0)
    lasting_noise: float = _number(0.0, 1e3, 0.0)
    conditioning: str = _name(("one_hot", "embedding"), "one_hot")
    translation: int = _number(0, 8, 0)
    saturation: str = _name(("tanh", "hardtanh"), "tanh")
    generator: Network
    discriminator: Network

    def __post_init__(self) -> None:
        _check_genome(self)
        for role, ranks in KIND_RANKS.items():
            rank = 0
            for layer in getattr(self, role).layers:
                if rank > (rank := ranks.get(layer.kind, -1)):
                    raise ValueError(
                        f"The {role} has a {layer.kind} layer out of place. G takes dense layers "
                        "and then deconv or conv ones, and D conv layers and then dense ones."
                    )
                if self.batch_size == 1 and layer.normalisation != "none":
                    raise ValueError("Batch normalisation needs a batch_size of 2 or more.")

    @property
    def is_convolutional(self) -> bool:
        return self.generator.is_convolutional or self.discriminator.is_convolutional

    def network(self, role: str) -> Network:
        return getattr(self, role)

    def to_dict(self) -> dict[str, Any]:
        in_full = self.is_convolutional
        values = _genes(self, in_full)
        for role in ROLES:
            network = self.network(role)
            layers = [_genes(layer, in_full) for layer in network.layers]
            values[role] = _genes(network, in_full) | {"layers": layers}
        return values

    @classmethod
    def from_dict(cls, values: object) -> Genome:
        """Read what `to_dict` wrote. Genes left out take their defaults."""
        arguments = _arguments(cls, values, "The genome")
        networks: Any = {role: Network.from_dict(arguments[role], role) for role in ROLES}
        return cls(**arguments | networks)


_check_layer, _check_network, _check_genome = map(_checker, (Layer, Network, Genome))
