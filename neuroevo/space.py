"""A search space declares each gene once. Drawing, checking and the TOML form derive from that."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial
from importlib import resources
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from numpy.random import Generator

from autogan import Genome, Layer, Network
from autogan.genome import KIND_RANKS, MAX_DEPTH, ROLES, check_gene, gene_names
from neuroevo.domains import Choice, Domain, parse_domain
from neuroevo.settings import SpaceSettings

SPACES = ("mlp", "tables", "cnn", "paper-mlp", "paper-cnn")


class Gene(NamedTuple):
    """A gene of the whole GAN, of one role's network, or of each of that role's layers."""

    name: str
    role: str | None = None
    in_layers: bool = False

    def __str__(self) -> str:
        return self.variable("layers")

    def variable(self, layer: int | str | None) -> str:
        """The gene's dotted name, in one layer if it belongs to layers."""
        if self.in_layers:
            return f"{self.role}.{layer}.{self.name}"
        return self.name if self.role is None else f"{self.role}.{self.name}"

    @property
    def owner(self) -> type:
        return Genome if self.role is None else Layer if self.in_layers else Network


GAN_GENES = [Gene(name) for name in gene_names(Genome)]
DEPTHS = {role: Gene("depth", role) for role in ROLES}
NETWORK_GENES = {role: [Gene(name, role) for name in gene_names(Network)] for role in ROLES}
LAYER_GENES = {role: [Gene(name, role, True) for name in gene_names(Layer)] for role in ROLES}
GENES = GAN_GENES + [g for r in ROLES for g in (DEPTHS[r], *NETWORK_GENES[r], *LAYER_GENES[r])]


def gene_values(genome: Genome) -> Iterator[tuple[Gene, int | None, Any]]:
    """Every gene of a genome, as (gene, layer number or None, value)."""
    for gene in GAN_GENES:
        yield gene, None, getattr(genome, gene.name)
    for role in ROLES:
        network = genome.network(role)
        yield DEPTHS[role], None, len(network.layers)
        for gene in NETWORK_GENES[role]:
            yield gene, None, getattr(network, gene.name)
        for index, layer in enumerate(network.layers):
            for gene in LAYER_GENES[role]:
                yield gene, index, getattr(layer, gene.name)


def arranged(layers: Iterable[Layer], role: str) -> tuple[Layer, ...]:
    """Each layer moved to the section of its kind, so that any layers make a valid network."""
    return tuple(sorted(layers, key=lambda layer: KIND_RANKS[role][layer.kind]))


def build_genome(value: Callable[[Gene, int | None], Any]) -> Genome:
    """The genome that has `value(gene, layer number or None)` everywhere."""
    networks: Any = {}
    for role in ROLES:
        layers = (
            Layer(**{gene.name: value(gene, index) for gene in LAYER_GENES[role]})
            for index in range(value(DEPTHS[role], None))
        )
        genes = {gene.name: value(gene, None) for gene in NETWORK_GENES[role]}
        networks[role] = Network(layers=arranged(layers, role), **genes)
    return Genome(**{gene.name: value(gene, None) for gene in GAN_GENES} | networks)


@dataclass(frozen=True)
class Space:
    domains: Mapping[Gene, Domain]
    settings: SpaceSettings

    @classmethod
    def load(cls, source: SpaceSource, kept: Documents | None = None) -> Space:
        """A built-in space by name, a TOML file, or such a file's content as a dict.

        `kept` holds what `builtin_spaces` once gave, to use in place of today's.
        """
        if isinstance(source, Space):
            return source
        if isinstance(source, Mapping):
            return _parse(source, kept)
        if source in SPACES:
            return _parse({"extends": source}, kept)
        if not (isinstance(source, str | PathLike) and Path(source).is_file()):
            raise ValueError(f"Unknown space '{source}'. Use {', '.join(SPACES)} or a TOML file.")
        try:
            return _parse(tomllib.loads(Path(source).read_text(encoding="utf-8-sig")), kept)
        except ValueError as error:
            raise ValueError(f"The space {source} is invalid: {error}") from error

    def to_dict(self) -> dict[str, Any]:
        """What `load` reads back."""
        document: dict[str, Any] = {}
        for gene, domain in self.domains.items():
            *tables, name = str(gene).split(".")
            table = document
            for key in tables:
                table = table.setdefault(key, {})
            table[name] = domain.to_toml()
        return document | {"settings": asdict(self.settings)}

    @cached_property
    def free(self) -> list[Gene]:
        """The genes that have more than one value, depths aside."""
        return [g for g, domain in self.domains.items() if domain.varies and g.name != "depth"]

    @cached_property
    def has_convolutions(self) -> bool:
        return any(self.domains[Gene("kind", role, True)].examples != ("dense",) for role in ROLES)

    def draw(self, rng: Generator) -> Genome:
        """A genome with uniform, independent genes."""
        return build_genome(lambda gene, _: self.domains[gene].draw(rng))

    def draw_layer(self, role: str, rng: Generator) -> Layer:
        return Layer(**{gene.name: self.domains[gene].draw(rng) for gene in LAYER_GENES[role]})

    def check(self, genome: Genome) -> None:
        """Raise ValueError, naming the gene, unless the genome lies in this space."""
        for gene, _, value in gene_values(genome):
            if value not in self.domains[gene]:
                raise ValueError(
                    f"The genome's {gene} is {value!r}, but the space allows "
                    f"{self.domains[gene].to_toml()}. Change the genome or widen the space."
                )

    def complete(self, values: Any) -> Genome:
        """A genome from JSON. A gene left out takes its default, or the nearest that is allowed."""
        defaults = {(g, i): value for g, i, value in gene_values(Genome.from_dict(values))}

        def value(gene: Gene, index: int | None) -> Any:
            part = values if gene.role is None else values[gene.role]
            given = gene.name in (part if index is None else part["layers"][index])
            default, domain = defaults[gene, index], self.domains[gene]
            if given or gene.name == "depth" or default in domain:
                return default
            return domain.examples[domain.state_of(default) or 0]

        return build_genome(value)


SpaceSource = Space | str | PathLike[str] | Mapping[str, Any]
Documents = Mapping[str, Mapping[str, Any]]


def builtin_spaces() -> Documents:
    return {name: Space.load(name).to_dict() for name in SPACES}


def _builtin(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files("neuroevo") / "spaces" / f"{name}.toml").read_text())


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping) and key in ("networks", "layers", "settings", *ROLES):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _entries(document: Mapping[str, Any]) -> dict[str, Any]:
    """A document by dotted key. `[networks]` stands for both roles, and a role's own table wins."""
    flat = dict(_flatten(document))
    both = {key: flat.pop(key) for key in list(flat) if key.startswith("networks.")}
    return {k.replace("networks", role, 1): v for k, v in both.items() for role in ROLES} | flat


def _check_depth(value: Any) -> None:
    if type(value) is not int or not 1 <= value <= MAX_DEPTH:
        raise ValueError(f"depth must be a whole number from 1 to {MAX_DEPTH}, not {value!r}.")


def _domain(gene: Gene, entries: Mapping[str, Any]) -> Domain:
    try:
        if gene.name == "depth":
            domain = parse_domain(entries[str(gene)], _check_depth, whole=True)
            return Choice(tuple(depth for depth in range(1, MAX_DEPTH + 1) if depth in domain))
        item = next(item for item in fields(gene.owner) if item.name == gene.name)
        check = partial(check_gene, gene.owner, gene.name)
        domain = parse_domain(entries.get(str(gene), item.default), check, item.type == "int")
        if gene.name == "kind" and not (kinds := KIND_RANKS[str(gene.role)]).keys() >= {
            *domain.examples
        }:
            raise ValueError(f"Choose from {', '.join(kinds)}.")
        return domain
    except ValueError as error:
        raise ValueError(f"{gene}: {error}") from error


def _parse(document: Mapping[str, Any], kept: Documents | None) -> Space:
    entries = _entries(document)
    if (base := entries.pop("extends", "mlp")) not in SPACES:
        raise ValueError(f"Cannot extend {base!r}. Choose from {', '.join(SPACES)}.")
    if kept and base in kept:
        # Like the run's own space, a copy takes from `mlp` any setting that is newer than it.
        base, entries = "mlp", _entries(kept[base]) | entries
    entries = _entries(_builtin(base)) | entries
    settings = {f"settings.{item.name}": item.name for item in fields(SpaceSettings)}
    known = [*map(str, GENES), *settings]
    for key in entries:
        if key not in known:
            place = key.rpartition(".")[0]
            names = [k.rpartition(".")[2] for k in known if k.rpartition(".")[0] == place]
            raise ValueError(f"Unknown key {key!r}. Choose from {', '.join(names or known)}.")
    return Space(
        {gene: _domain(gene, entries) for gene in GENES},
        SpaceSettings(**{name: entries[key] for key, name in settings.items()}),
    )
