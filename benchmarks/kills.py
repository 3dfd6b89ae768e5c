"""Searches killed at random moments, against unbroken ones."""

import argparse
import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

import neuroevo
from benchmarks.common import table
from neuroevo.store import Store
from neuroevo.strategies import STRATEGIES

SPACE = Path(__file__).with_name("tiny.toml")


def command(strategy: str, out: Path, evaluations: int, workers: int = 2) -> list[str]:
    options = f"--strategy {strategy} --evaluations {evaluations} --workers {workers}".split()
    return [
        sys.executable,
        "-m",
        "neuroevo",
        "search",
        "F1",
        *options,
        f"--space={SPACE}",
        f"--out={out}",
    ]


def outcome(folder: Path) -> tuple:
    run = neuroevo.load(folder)
    log = [line.to_dict() | {"seconds": 0, "oracle_seconds": 0} for line in run.log]
    return log, run.figures, (folder / "model.safetensors").read_bytes()


def stop(arguments: list[str], delay: float, how: int) -> tuple[bool, int, float]:
    """Signal a search that long after its header. Returns whether it was still running, how many
    of its processes outlive it by two seconds, and how long it took to end."""
    with psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(delay)
            return False, 0, 0.0
        family, began = process.children(recursive=True), time.time()
        process.send_signal(how)
        process.wait()
        seconds, deadline = time.time() - began, time.time() + 2
        while (left := sum(map(is_running, family))) and time.time() < deadline:
            time.sleep(0.02)
        return True, left, seconds


def is_running(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def ordeal(strategy: str, kills: int, folder: Path, evaluations: int = 120) -> dict[str, int]:
    """Kill and resume, starting a new search whenever one ends, until that many kills are made."""
    rng, began = np.random.default_rng(list(strategy.encode())), time.time()
    subprocess.run(
        command(strategy, folder / "whole", evaluations, 1), check=True, capture_output=True
    )
    longest, whole, counts = (time.time() - began) / 2, outcome(folder / "whole"), Counter()
    while counts["kills"] < kills:
        out, logged, killed = Path(tempfile.mkdtemp(dir=folder)), {}, True
        while killed and counts["kills"] < kills:
            killed, left, _ = stop(
                command(strategy, out, evaluations), rng.uniform(0, longest), signal.SIGKILL
            )
            now = Store(out).results() if Store(out).exists else {}
            # A result that was run again would differ in its seconds.
            lost, logged = sum(now.get(key) != line for key, line in logged.items()), now
            counts.update({"kills": killed, "lost": lost, "left behind": left})
        subprocess.run(command(strategy, out, evaluations), check=True, capture_output=True)
        counts.update(differing=outcome(out) != whole)
    return dict(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=25, help="for each strategy")
    args = parser.parse_args()
    # A shell starts a background job with SIGINT ignored, which the searches would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder:
        rows = {name: ordeal(name, args.kills, Path(folder, name)) for name in STRATEGIES}
        table(["Strategy", *rows["evolve"]], ([name, *row.values()] for name, row in rows.items()))
        for how in (signal.SIGINT, signal.SIGTERM):
            stops = [
                stop(command("evolve", Path(folder, how.name), 9999), d, how) for d in (0.2, 1, 2)
            ]
            _, left, seconds = np.max(stops, axis=0)
            print(f"{how.name}: ended within {seconds:.2f} s, leaving {left:.0f} processes")


if __name__ == "__main__":
    main()
