"""Learning a prior from the logs of past searches."""

import math
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

import metamodel
from autogan import Genome
from autogan.files import StrPath
from metamodel import Metamodel
from metamodel.schema import ABSENT
from metamodel.structure import check_structure
from neuroevo.plan import differences
from neuroevo.racing import standings
from neuroevo.records import Codec
from neuroevo.run import Run, load
from neuroevo.space import Space
from neuroevo.store import Store


class Entry(NamedTuple):
    """A genome with its place in its search. In coevolution the place is that of one `role`."""

    genome: Genome
    place: float
    role: str | None = None


History = Sequence[Entry]


def learn(
    runs: Iterable[Run | StrPath] | Run | StrPath,
    out: StrPath | None = None,
    *,
    structure: str = "chow-liu",
) -> Metamodel:
    """A metamodel of searches in one space, for `search(prior=...)`. It is saved to any `out`."""
    check_structure(structure)
    if out is not None:
        _check_replaceable(Path(out))
    sources = [runs] if isinstance(runs, Run | str | PathLike) else runs
    opened = list({run.path.resolve(): run for run in map(load, sources)}.values())
    if not opened:
        raise ValueError("There are no runs to learn from. Give at least one.")
    for run in opened:
        if run.settings["strategy"] is None:
            raise ValueError(f"{run.path} trained a single GAN. Give the folders of searches.")
        theirs, ours = ({**r.space.to_dict(), "settings": None} for r in (run, opened[0]))
        if change := next(differences(theirs, ours), None):
            raise ValueError(
                f"{run.path} has another space than {opened[0].path}: {change}. "
                "Learn from runs of one space."
            )
    model = fit_prior(opened[0].space, [history(run) for run in opened], structure)
    if out is not None:
        Path(out).parent.mkdir(parents=True, exist_ok=True)
        model.save(out)
    return model


def _check_replaceable(path: Path) -> None:
    """Only an earlier metamodel is overwritten, and never the one that a run keeps."""
    store = Store(path.parent)
    if store.exists and path == store.prior_path:
        raise ValueError(f"{path} belongs to that run. Choose another name.")
    if path.exists() and path.stat().st_size:
        try:
            metamodel.load(path)
        except ValueError:
            raise ValueError(f"{path} exists and is no metamodel. Choose another name.") from None


def history(run: Run, first: int | None = None) -> History:
    searched = [line for line in run.log[:first] if line.phase == "search"]
    places = standings(searched, run.settings["rungs"])
    return [
        Entry(line.genome, place, line.role) for line, place in zip(searched, places, strict=True)
    ]


def fit_prior(space: Space, histories: Sequence[History], structure: str = "chow-liu") -> Metamodel:
    """The metamodel has a network per role and depth if any of the searches was a coevolution."""
    rows = [(*entry, number) for number, entries in enumerate(histories) for entry in entries]
    if not any(math.isfinite(row[1]) for row in rows):
        raise ValueError("Those runs have no scored individual yet. Let them run for longer.")
    genomes, places, roles, numbers = zip(*rows, strict=True)
    codec = Codec(space)
    notes = {"space": space.to_dict(), "runs": len(histories), "individuals": len(rows)}
    codes, schema = codec.encode(genomes), codec.schema
    for role in set(roles) - {None}:
        others = [i for name, i in schema.columns.items() if name not in schema.lone(role).states]
        codes[np.ix_(np.array(roles) == role, others)] = ABSENT
    paired = not any(roles)
    return Metamodel.fit(
        codes, schema, places, numbers, structure=structure, paired=paired, notes=notes
    )
