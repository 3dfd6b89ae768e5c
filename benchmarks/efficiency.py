"""Where a whole default search spends its time and memory, through the command line."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import neuroevo
from benchmarks.common import table

COMMAND = [sys.executable, "-m", "neuroevo"]


def wall_seconds(*arguments) -> float:
    began = time.time()
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)
    return time.time() - began


def watch(data: str, out: Path, workers: int) -> dict:
    """Run a search, following the CPU time and the summed memory of all its processes."""
    began, cpu, memory, first = time.time(), {}, 0, None
    command = [*COMMAND, "search", data, "--out", out, "--workers", str(workers)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
            memory = max(memory, sum(member.memory_info().rss for member in family))
        if first is None and (out / "model.safetensors").exists():
            first = time.time() - began
        time.sleep(0.1)
    wall, run = time.time() - began, neuroevo.load(out)
    oracle = sum(line.oracle_seconds for line in run.log)
    total = sum(cpu.values())
    return {
        "wall": wall,
        "log": [line.to_dict() | {"seconds": 0, "oracle_seconds": 0} for line in run.log],
        "cells": [
            f"{wall:.1f}",
            f"{(sum(line.seconds for line in run.log) - oracle) / total:.0%}",
            f"{oracle / total:.1%}",
            f"{cpu[process.pid] / total:.1%}",
            f"{memory / 1e6:.0f}",
            f"{first - run.log[0].seconds:.1f}",
        ],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=["gaussians8"])
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        wall_seconds("train", "F1", "--iterations", 1, "--out", Path(folder, "compile"))
        print(f"--help: {min(wall_seconds('--help') for _ in range(3)):.2f} s")
        for index, data in enumerate(args.data):
            runs = [watch(data, Path(folder, f"{index}-{n}"), n) for n in args.workers]
            for workers, run in zip(args.workers, runs, strict=True):
                same = "yes" if run["log"] == runs[0]["log"] else "NO"
                speed_up = f"{runs[0]['wall'] / run['wall']:.2f}×"
                rows.append([Path(data).stem, workers, *run["cells"], speed_up, same])
    header = ["Data", "Workers", "Wall, s", "Training", "Oracle", "Driver and guide", "Peak, MB"]
    table([*header, "First candidate, s", "Speed-up", "Same log"], rows)


if __name__ == "__main__":
    main()
