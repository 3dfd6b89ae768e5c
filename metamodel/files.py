"""A metamodel as versioned JSON: its schema, and every supermodel and table."""

import json
import os
from dataclasses import asdict
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from metamodel.mixture import DepthMixture
from metamodel.model import Metamodel, part_schemas
from metamodel.network import Network
from metamodel.schema import Role, Schema
from metamodel.structure import Matrix

FORMAT, VERSION = "neuroevo-gan metamodel", 1
_DISTRIBUTIONS = ("elite", "better", "worse")


def _write_part(part: DepthMixture) -> dict[str, Any]:
    networks = map(part.network, part.schema.combinations)
    return {
        "supermodel": part.supermodel.tolist(),
        "networks": [
            {"parents": net.parents, "tables": [table.ravel().tolist() for table in net.tables]}
            for net in networks
        ],
    }


def dumps(model: Metamodel) -> str:
    roles = {name: asdict(role) for name, role in model.schema.roles.items()}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "notes": model.notes,
        "schema": {"genes": model.schema.genes, "roles": roles},
        "paired": model.paired,
        **{name: [_write_part(part) for part in getattr(model, name)] for name in _DISTRIBUTIONS},
    }
    return json.dumps(document, separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    """NumPy's scalars, and sequences such as `range`, as their JSON equivalents."""
    return value.item() if isinstance(value, np.generic) else list(value)


def save(model: Metamodel, path: str | os.PathLike[str]) -> None:
    partial = Path(f"{path}.{os.getpid()}.partial")
    try:
        partial.write_text(dumps(model), encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _probabilities(values: Any, shape: list[int]) -> Matrix:
    table = np.array(values, float).reshape(shape)
    if not (table.min() > 0 and abs(table.sum(-1) - 1).max() < 1e-6):
        raise ValueError("a table does not hold probabilities")
    return table


def _read_network(stored: Any, names: list[str], schema: Schema) -> Network:
    sizes = dict(enumerate(len(schema.states[name]) for name in names))
    parents = [tuple(above) for above in stored["parents"]]
    TopologicalSorter(dict(enumerate(parents))).prepare()
    tables = [
        _probabilities(values, [sizes[variable] for variable in (*above, child)])
        for child, above, values in zip(sizes, parents, stored["tables"], strict=True)
    ]
    return Network({name: schema.states[name] for name in names}, parents, tables)


def _read_part(stored: Any, schema: Schema) -> DepthMixture:
    networks = {
        depths: _read_network(network, schema.variables(depths), schema)
        for depths, network in zip(schema.combinations, stored["networks"], strict=True)
    }
    supermodel = _probabilities(stored["supermodel"], [len(networks)])
    return DepthMixture(schema, supermodel, networks.__getitem__)


def loads(text: str | bytes, source: str = "The text") -> Metamodel:
    try:
        document = json.loads(text)
        if document["format"] != FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if document["version"] > VERSION:
            raise ValueError(
                f"it has the newer version {document['version']}: upgrade neuroevo-gan"
            )
        roles = {name: Role(**role) for name, role in document["schema"]["roles"].items()}
        schema, paired = Schema(roles, document["schema"]["genes"]), bool(document["paired"])
        parts = part_schemas(schema, paired)
        elite, better, worse = (
            [_read_part(*pair) for pair in zip(document[name], parts, strict=True)]
            for name in _DISTRIBUTIONS
        )
        return Metamodel(schema, paired, elite, better, worse, dict(document["notes"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{source} is not a readable metamodel ({cause}). Make one with `neuroevo learn`."
        ) from error


def load(path: str | os.PathLike[str]) -> Metamodel:
    """Read what `Metamodel.save` wrote."""
    return loads(Path(path).read_bytes(), str(path))
