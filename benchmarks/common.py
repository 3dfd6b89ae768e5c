"""What the benchmarks share: in-process searches, retraining, intervals and resumable results."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import loky
import numpy as np

from autogan import Genome, Model, train
from autogan.files import replacing
from autogan.oracles import make_oracle
from neuroevo import Evaluation, Space
from neuroevo.data import open_data
from neuroevo.execution import prepare
from neuroevo.guide import Guide
from neuroevo.operators import MUTATIONS
from neuroevo.plots.comparison import interval
from neuroevo.racing import Race
from neuroevo.sequence import JobSequence
from neuroevo.strategies import Evolve
from neuroevo.worker import evaluate
from neuroevo.workers.local import ONE_THREAD

ROOT = Path(__file__).parents[1]


class Problem:
    """Data split and encoded as a search with that seed would."""

    def __init__(self, data, space: Space, seed: int, oracle: str = "neighbours"):
        self.dataset, self.space, self.seed = open_data(data), space, seed
        self.task, self.test = prepare(self.dataset, space.settings.scaling, oracle, seed)
        self._tester = make_oracle(oracle, self.test)
        self.retrained = cache(self._retrained)

    def search(
        self, strategy=Evolve, prior=None, guided=True, ranker=True
    ) -> Iterator[tuple[float, Evaluation]]:
        """The jobs of `neuroevo.search`, run one by one, each with the CPU seconds spent so far."""
        settings, began, results = self.space.settings, time.process_time(), []
        guide = Guide(self.space, settings.rung_scores, prior, ranker) if guided else None
        race = Race(settings.schedule, settings.rung_scores)
        sequence = JobSequence(
            strategy(self.space, MUTATIONS), guide, race, self.seed, settings.window, None
        )
        while True:
            results.append(evaluate(sequence.next_job(results), self.task, {})[0])
            yield time.process_time() - began, results[-1]

    def _retrained(self, genome: Genome, repeat: int = 0) -> float:
        """The test score after training from a seed that no search uses. Infinite if diverged."""
        start = self.task.start(genome, 2**60 + 1000 * self.seed + repeat)
        snapshot = train(genome, self.task, self.space.settings.schedule, start).checkpoint.snapshot
        if snapshot is None:
            return np.inf
        model, tester = (
            Model.of(genome, snapshot, self.task.encoder, self.dataset.form),
            self._tester,
        )
        draws = (model.generate(tester.count, tester.labels, noise) for noise in range(3))
        return float(np.mean([tester(samples, tester.labels) for samples in draws]))


def stored(path: Path, compute: Callable[[], object]):
    """The JSON at `path`, computed first if it is not there."""
    if not path.exists():
        value = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_text(json.dumps(value))
    return json.loads(path.read_text())


def on_all_cores(function: Callable, arguments: Iterable[tuple]) -> list:
    with loky.ProcessPoolExecutor(env=ONE_THREAD) as pool:
        return [future.result() for future in [pool.submit(function, *a) for a in arguments]]


def geometric_interval(values) -> tuple[float, float, float]:
    """The geometric mean, and the ends of its 95% t interval."""
    mean, half = interval(np.log(values))
    return tuple(np.exp([mean, mean - half, mean + half]))


def show_interval(values) -> str:
    if len(values) == 1:
        return f"{values[0]:.3g}"
    return "{:.3g} ({:.3g} to {:.3g})".format(*geometric_interval(values))


def table(header: Iterable, rows: Iterable[Iterable]) -> None:
    header = list(header)
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
