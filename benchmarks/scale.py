"""Long searches and clusters: what the driver and Dask cost, and whether that stays flat."""

import argparse
import contextlib
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import neuroevo
from benchmarks.common import table
from benchmarks.kills import SPACE, outcome
from neuroevo import worker
from neuroevo.store import Store
from neuroevo.workers.local import ONE_THREAD

QUIET = {"finalists": False, "report": False, "verbose": False}


def timed(function, *arguments, **options):
    began = time.time()
    return function(*arguments, **options), time.time() - began


@contextlib.contextmanager
def dask_cluster(count: int):
    """Real `dask scheduler` and `dask worker` processes, on loopback only."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    commands = [["scheduler", *local, address]]
    commands += [["worker", address, "--nthreads", "1", "--no-nanny", *local, "127.0.0.1"]] * count
    environment = os.environ | ONE_THREAD
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *c], stderr=subprocess.DEVNULL, env=environment
        )
        for c in commands
    ]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(count)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()


def cluster(folder: Path, args) -> None:
    def search(name, evaluations=args.candidates, **options):
        options |= {"evaluations": evaluations, "iterations": 1200, **QUIET}
        neuroevo.search("F5", out=folder / name, **options)

    _, local = timed(search, "local", workers=2)
    with dask_cluster(2) as (address, workers):
        search("warm", 4, scheduler=address)
        _, remote = timed(search, "dask", scheduler=address)
        threading.Timer(remote / 2, workers[0].kill).start()
        search("killed", scheduler=address)
    each = np.mean([line.seconds for line in neuroevo.load(folder / "local").log])
    same = outcome(folder / "local") == outcome(folder / "dask") == outcome(folder / "killed")
    print(f"At {each:.2f} s a candidate: {local:.1f} s locally and {remote:.1f} s on Dask.")
    print(f"The same log and model, also with a worker killed midway: {same}")


def throughput(folder: Path, args) -> None:
    """Workers that only sleep, and then hand back a random score with untrained weights."""

    def sleep(job, task, *rest):
        time.sleep(0.01)
        score, state = np.random.default_rng(job.seed).random(), None
        if score < 2 / (job.id + 1):  # Only the state of a new best is read.
            state = task.start(job.proposal.genome, 0)
            state = replace(state, snapshot=state.gan.generator.values[0])
        result = {"status": "ok", "score": score + (state is None), "curve": ((100, score),)}
        return replace(worker.failure(job, task, None), **result), state

    with mock.patch.object(worker, "evaluate", sleep), ThreadPoolExecutor(32) as pool:
        for name, unguided in (("guided", False), ("unguided", True)):
            options = {"evaluations": 1000, "scheduler": pool, "workers": 32, "unguided": unguided}
            _, seconds = timed(neuroevo.search, "F5", out=folder / name, **options, **QUIET)
            rate = 1000 / seconds
            print(f"{name}: {rate:.0f} candidates a second, or {0.3 * rate:.0f} workers at 0.3 s")


def endurance(folder: Path, args) -> None:
    def search(evaluations):
        options = {"space": SPACE, "evaluations": evaluations, "window": 32}
        return neuroevo.search("F5", out=folder, **options, **QUIET)

    rows, process, step = [], psutil.Process(), args.tiny // 5
    with ThreadPoolExecutor(1) as pool:
        future, marks = pool.submit(timed, search, args.tiny), [time.time()]
        while len(rows) < 5 and not (future.done() and future.exception()):
            time.sleep(0.05)
            if Store(folder).exists and count_lines(folder) >= step * len(marks) - 40:
                marks.append(time.time())
                memory = [p.memory_info().rss / 1e6 for p in (process, *process.children())]
                pace = f"{1e3 * (marks[-1] - marks[-2]) / step:.1f}"
                rows.append(
                    [step * len(rows) + step, pace, f"{memory[0]:.0f}", f"{max(memory[1:]):.0f}"]
                )
    table(["Candidates", "ms each", "Driver, MB", "A worker, MB"], rows)
    _, again = timed(search, args.tiny)
    print(f"Replaying the log takes {again:.1f} s, after a run of {future.result()[1]:.0f} s.")


def count_lines(folder: Path) -> int:
    with contextlib.closing(sqlite3.connect(Store(folder).log_path, timeout=60)) as db:
        return db.execute("SELECT max(id) FROM search").fetchone()[0] or 0


def main() -> None:
    parts = {part.__name__: part for part in (cluster, throughput, endurance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--candidates", type=int, default=120, help="for the cluster")
    parser.add_argument("--tiny", type=int, default=10_000, help="candidates for endurance")
    args = parser.parse_args()
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), args)


if __name__ == "__main__":
    main()
