"""The description of a GAN: a frozen, hashable value, with JSON in and out."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import MISSING, asdict, dataclass, field, fields
from functools import cache
from typing import Any

from autogan.activations import ACTIVATIONS
from autogan.initialisers import INITIALISERS
from autogan.losses import LOSSES
from autogan.noise import LATENTS

ROLES = ("generator", "discriminator")
MAX_DEPTH = 32


def _name(options: Collection[str], default: Any = MISSING) -> Any:
    return field(default=default, metadata={"options": options})


def _number(low: float, high: float, default: Any = MISSING) -> Any:
    """A number in low..high, whole if the bounds are."""
    return field(default=default, metadata={"bounds": (low, high)})


def check_gene(owner: type, name: str, value: object) -> None:
    """Raise ValueError unless `value` is legal for that field of `Layer`, `Network` or `Genome`."""
    rules = owner.__dataclass_fields__[name].metadata  # type: ignore[attr-defined]
    if "options" in rules and not (isinstance(value, str) and value in rules["options"]):
        raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(rules['options'])}.")
    if "bounds" in rules:
        low, high = rules["bounds"]
        whole = isinstance(low, int)
        numeric = isinstance(value, int if whole else (int, float)) and not isinstance(value, bool)
        if not (numeric and low <= value <= high):
            kind = "a whole number" if whole else "a number"
            raise ValueError(f"{name} must be {kind} from {low:g} to {high:g}, not {value!r}.")


@cache
def gene_names(owner: type) -> list[str]:
    """The fields of `Layer`, `Network` or `Genome` that hold one value each."""
    return [gene.name for gene in fields(owner) if gene.metadata]


def _check_genes(part: object) -> None:
    for name in gene_names(type(part)):
        check_gene(type(part), name, getattr(part, name))


def _arguments(owner: type, values: object, place: str) -> dict[str, Any]:
    """The keyword arguments for `owner` in a JSON object, with no key unknown or missing."""
    if not isinstance(values, Mapping):
        raise ValueError(f"{place} must be a JSON object, not {type(values).__name__}.")
    known = {item.name: item for item in fields(owner)}
    for key in values:
        if key not in known:
            raise ValueError(f"{place} has the unknown key {key!r}. Use {', '.join(known)}.")
    for key, item in known.items():
        if item.default is MISSING and key not in values:
            raise ValueError(f"{place} lacks the key {key!r}. Add it.")
    return dict(values)


@dataclass(frozen=True, slots=True, kw_only=True)
class Layer:
    """A hidden layer."""

    kind: str = _name(("dense",), "dense")
    size: int = _number(1, 4096)
    activation: str = _name(ACTIVATIONS, "leaky_relu")
    init: str = _name(INITIALISERS, "xavier")

    def __post_init__(self) -> None:
        _check_genes(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Network:
    """A generator or a discriminator, with its Adam settings. `updates` are per iteration."""

    updates: int = _number(1, 100, 1)
    learning_rate: float = _number(1e-9, 1e9, 1e-3)
    beta1: float = _number(0.0, 0.9999, 0.5)
    beta2: float = _number(0.0, 0.99999, 0.999)
    output_init: str = _name(INITIALISERS, "xavier")
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        _check_genes(self)
        object.__setattr__(self, "layers", tuple(self.layers))
        if not 1 <= len(self.layers) <= MAX_DEPTH:
            raise ValueError(f"A network needs 1 to {MAX_DEPTH} layers, not {len(self.layers)}.")

    @classmethod
    def from_dict(cls, values: object, role: str) -> Network:
        arguments = _arguments(cls, values, f"The {role}")
        if not isinstance(arguments["layers"], list | tuple):
            raise ValueError(f"The {role}'s layers must be a list.")
        place = f"A layer of the {role}"
        layers = tuple(Layer(**_arguments(Layer, layer, place)) for layer in arguments["layers"])
        return cls(**arguments | {"layers": layers})


@dataclass(frozen=True, slots=True, kw_only=True)
class Genome:
    """A whole GAN.

    G's weights are averaged over about the last `averaging` of the training so far. At iteration t,
    learning rates are divided by 1 + `annealing` t / 1000, and D sees its inputs through Gaussian
    noise of deviation `instance_noise` / (1 + t / 100), which keeps early modes from being dropped.
    """

    loss: str = _name(LOSSES, "standard")
    latent: str = _name(LATENTS, "normal")
    latent_size: int = _number(1, 4096, 16)
    batch_size: int = _number(1, 4096, 128)
    averaging: float = _number(0.0, 1.0, 0.05)
    annealing: float = _number(0.0, 1e3, 0.0)
    instance_noise: float = _number(0.0, 1e3, 0.0)
    generator: Network
    discriminator: Network

    def __post_init__(self) -> None:
        _check_genes(self)

    def network(self, role: str) -> Network:
        return {"generator": self.generator, "discriminator": self.discriminator}[role]

    def to_dict(self) -> dict[str, Any]:
        values = asdict(self)
        for role in ROLES:
            values[role]["layers"] = list(values[role]["layers"])
        return values

    @classmethod
    def from_dict(cls, values: object) -> Genome:
        """Read what `to_dict` wrote. Genes left out take their defaults."""
        arguments = _arguments(cls, values, "The genome")
        return cls(**arguments | {role: Network.from_dict(arguments[role], role) for role in ROLES})
