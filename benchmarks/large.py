"""Large inputs through the command line: a million rows, 70,000 images, and a long run's report."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow
from pyarrow import csv

import neuroevo
from benchmarks.common import table
from benchmarks.efficiency import COMMAND
from benchmarks.networks import lengthen


def watched(*arguments) -> list[str]:
    """Wall seconds, and the peak memory of the driver and of any one worker."""
    began, peaks = time.time(), [0, 0]
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            workers = [child.memory_info().rss for child in process.children()]
            peaks = np.maximum(peaks, [process.memory_info().rss, max(workers, default=0)])
        time.sleep(0.02)
    assert process.returncode == 0
    return [f"{time.time() - began:.1f}", *(f"{peak / 1e9:.2f}" for peak in peaks)]


def write_table(path: Path, rows: int) -> None:
    rng, words = np.random.default_rng(0), np.array([f"level {n}" for n in range(8)])
    columns = {f"real{n}": rng.lognormal(n, 1, rows).round(3) for n in range(12)}
    columns |= {f"whole{n}": rng.poisson(3**n, rows) for n in range(7)}
    columns |= {f"kind{n}": words[rng.integers(2 + n % 7, size=rows)] for n in range(10)}
    columns["customer"] = np.char.add("c", rng.integers(0.3 * rows, size=rows).astype(str))
    csv.write_csv(pyarrow.table(columns), path)


def main() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        for count in (5000, 1_000_000):
            write_table(Path(f"{count}.csv"), count)
            rows[f"train, {count:,} × 30"] = watched("train", f"{count}.csv", "--iterations", 500)
            line = neuroevo.load(f"runs/{count}-train").best
            print(f"{count:,} rows: {line.seconds - line.oracle_seconds:.2f} s for 500 iterations")
        for count in (500_000, 2_000_000):
            sample = ("sample", "runs/1000000-train", "-n", count, "--out", "s.parquet")
            rows[f"sample {count:,} rows to Parquet"] = watched(*sample)
        np.save(
            "images.npy", np.random.default_rng(0).integers(256, size=(70_000, 28, 28), dtype="u1")
        )
        rows["train, 70,000 images"] = watched("train", "images.npy", "--iterations", 200)
        lengthen(Path("long"), 10_000)
        rows["report, 10,000 individuals"] = watched("report", "long")
        print(f"That page has {Path('long/report.html').stat().st_size / 1e6:.1f} MB.")
    table(["Command", "Seconds", "Driver, GB", "Worker, GB"], ([n, *r] for n, r in rows.items()))


if __name__ == "__main__":
    main()
