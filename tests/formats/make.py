"""Writes this version's samples of every stored format. Run it once for each new version, and never
change an older version's folder."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas

import neuroevo

SPACE = {
    "loss": ["standard", "modified"],
    "latent_size": 2,
    "networks": {"depth": 1, "layers": {"size": [2, 3], "activation": "tanh", "init": "xavier"}},
    "settings": {"unit": 5, "rungs": [], "iterations": 10, "bout": 10, "window": 2},
}


def searches() -> dict[str, dict]:
    steps = np.arange(60)
    table = {"x": steps % 17 / 4, "kind": np.array(list("abc"))[steps % 3], "y": steps % 2}
    images = (steps[:, None, None] * np.arange(64).reshape(8, 8) % 256).astype(np.uint8)
    common = {"prior": "none", "workers": 1, "report": False, "verbose": False}
    return {
        "points": {"data": np.column_stack([steps % 7, steps % 11]), "space": SPACE, **common},
        "table": {"data": pandas.DataFrame(table), "target": "y", "space": SPACE, **common},
        "images": {"data": images, "space": SPACE | {"extends": "cnn"}, **common}
        | {"strategy": "coevolve", "population": 2},
    }


def content(run) -> dict:
    rows, labels = run.model.draw(5, None, 0)
    return {
        "log": [line.to_dict() for line in run.log],
        "figures": run.figures,
        "rows": rows.tolist(),
        "labels": None if labels is None else labels.tolist(),
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    runs = {n: neuroevo.search(out=folder / n, evaluations=4, **o) for n, o in searches().items()}
    prior = neuroevo.learn(runs["points"], folder / "prior.json")
    expected = {name: content(run) for name, run in runs.items()}
    expected["prior"] = prior.log_likelihood(prior.sample(3, 0)).tolist()
    (folder / "expected.json").write_text(json.dumps(expected))
    for lock in folder.glob("*/.lock"):
        lock.unlink()
