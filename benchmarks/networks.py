"""The metamodel's speed: structure learning and scoring against pgmpy's own, and a large log."""

import json
import sqlite3
import tempfile
import time
import timeit
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas
from threadpoolctl import threadpool_limits

import metamodel
import neuroevo
from benchmarks.common import table
from benchmarks.efficiency import wall_seconds


def best_of(repeats: int, function) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeats))


def against_pgmpy() -> None:
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.estimators import TreeSearch

    rng = np.random.default_rng(0)
    columns = [rng.integers(5, size=2400)]
    while len(columns) < 30:
        parent = columns[rng.integers(len(columns))]
        columns.append(np.where(rng.random(2400) < 0.5, parent, rng.integers(5, size=2400)))
    text = pandas.DataFrame({f"v{i}": np.array(list("abcde"))[c] for i, c in enumerate(columns)})
    rows = []
    for kind, frame in (("categorical", text.astype("category")), ("text", text)):

        def tree(frame=frame):
            return TreeSearch(frame, "v0", n_jobs=1).estimate("chow-liu", show_progress=False)

        network = metamodel.Network.fit(frame, tree().edges, dict.fromkeys(frame, "abcde"))
        model, records = network.to_pgmpy(), frame.to_dict("records")
        pairs = {
            "Chow-Liu": (tree, lambda f=frame: metamodel.chow_liu(f)),
            "Scoring": (
                lambda m=model, r=records: [m.get_state_probability(record) for record in r],
                lambda n=network, f=frame: n.log_likelihood(f),
            ),
        }
        for name, (theirs, ours) in pairs.items():
            slow, fast = best_of(2, theirs), best_of(20, ours)
            rows.append(
                [f"{name}, {kind}", f"{1e3 * slow:.0f}", f"{1e3 * fast:.1f}", f"{slow / fast:.0f}×"]
            )
    table(["2,400 × 30", "pgmpy, ms", "Ours, ms", "Ratio"], rows)


def lengthen(folder: Path, individuals: int) -> neuroevo.Run:
    """A real run's lines, repeated with random genomes."""
    rng, space = np.random.default_rng(0), neuroevo.Space.load("mlp")
    quiet = {"finalists": False, "report": False, "verbose": False}
    run = neuroevo.search("F1", out=folder, evaluations=40, iterations=600, **quiet)
    lines = [line.to_dict() for line in run.log]
    rows = (
        (n, json.dumps(lines[n % 40] | {"id": n, "genome": space.draw(rng).to_dict()}))
        for n in range(40, individuals)
    )
    with closing(sqlite3.connect(run.path / "log.sqlite")) as db, db:
        db.executemany("INSERT INTO search VALUES (?, ?)", rows)
    return run


def large_log(individuals: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = lengthen(Path(folder, "run"), individuals)
        seconds = wall_seconds("learn", run.path, "--out", Path(folder, "prior.json"))
        began, log = time.time(), neuroevo.load(run.path).log
        loading = time.time() - began
        printing = wall_seconds("log", run.path)
    print(f"\nFor {len(log):,} individuals: neuroevo learn {seconds:.1f} s, ", end="")
    print(f"run.log {loading:.1f} s, neuroevo log {printing:.1f} s")


if __name__ == "__main__":
    threadpool_limits(1)
    against_pgmpy()
    large_log()
