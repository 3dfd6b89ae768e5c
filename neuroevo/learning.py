"""Learning a prior from the logs of past searches."""

from collections.abc import Iterable
from os import PathLike

from autogan.files import StrPath
from metamodel import Metamodel
from metamodel.structure import check_structure
from neuroevo.plan import differences
from neuroevo.racing import standings
from neuroevo.records import Codec
from neuroevo.run import Run, load


def learn(
    runs: Iterable[Run | StrPath] | Run | StrPath,
    out: StrPath | None = None,
    *,
    structure: str = "chow-liu",
) -> Metamodel:
    """A metamodel of searches in one space, for `search(prior=...)`. It is saved to any `out`."""
    check_structure(structure)
    sources = [runs] if isinstance(runs, Run | str | PathLike) else runs
    opened = list({run.path.resolve(): run for run in map(load, sources)}.values())
    if not opened:
        raise ValueError("There are no runs to learn from. Give at least one.")
    space = opened[0].space
    genomes, places, numbers = [], [], []
    for number, run in enumerate(opened):
        if run.settings["strategy"] is None:
            raise ValueError(f"{run.path} trained a single GAN. Give the folders of searches.")
        genes = ({**r.space.to_dict(), "settings": None} for r in (run, opened[0]))
        if change := next(differences(*genes), None):
            raise ValueError(
                f"{run.path} has another space than {opened[0].path}: {change}. "
                "Learn from runs of one space."
            )
        searched = [line for line in run.log if line.phase == "search"]
        genomes += [line.genome for line in searched]
        places += standings(searched, run.settings["rungs"])
        numbers += [number] * len(searched)
    if 0 not in places:
        raise ValueError("Those runs have no scored individual yet. Let them run for longer.")
    codec = Codec(space)
    notes = {"space": space.to_dict(), "runs": len(opened), "individuals": len(genomes)}
    codes = codec.encode(genomes)
    model = Metamodel.fit(codes, codec.schema, places, numbers, structure=structure, notes=notes)
    if out is not None:
        model.save(out)
    return model
