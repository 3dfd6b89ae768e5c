"""The one loop behind every strategy: budget, workers, log and resume."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from autogan import Checkpoint
from neuroevo.budget import Budget
from neuroevo.finals import Finals
from neuroevo.jobs import Evaluation, Job, best_of
from neuroevo.progress import Progress
from neuroevo.sequence import JobSequence
from neuroevo.store import Store
from neuroevo.worker import Order
from neuroevo.workers import Workers

_PATIENCE = 0.5  # Seconds between looks at the clock.
_HOPELESS = 10  # If the first so many all fail with an error, the cause is not the genome.


class Loop:
    """`deliver` is called with each result that becomes the run's best."""

    def __init__(
        self,
        store: Store,
        budget: Budget,
        workers: Workers,
        progress: Progress,
        deliver: Callable[[Evaluation], None],
        finals: Finals,
    ) -> None:
        self._store, self._budget, self._workers = store, budget, workers
        self._progress, self._deliver, self._finals = progress, deliver, finals
        self._ahead = store.results()  # Finished before a job with a lower id.
        first = [result for number, result in self._ahead.items() if number < _HOPELESS]
        if len(first) in (_HOPELESS, len(self._ahead)) and all(result.error for result in first):
            store.clear()  # The cause was not the genomes, and may have been mended since.
            self._ahead = {}
        self._unfinished: dict[int, Job] = {}
        self._leaders: list[Evaluation] = []
        self._finalists = {finalist.seed: finalist for finalist in store.finalists()}
        self._best: Evaluation | None = None
        self.results: list[Evaluation] = []
        self._advance()

    def _submit(self, job: Job, deadline: float, threads: int) -> None:
        start = job.proposal.start
        states = {number: self._store.state(self.results[number]) for number in {*start.values()}}
        sources = {role: (self.results[n].genome, states[n]) for role, n in start.items()}
        self._workers.submit(Order(job, sources, deadline, threads))

    def _advance(self) -> None:
        """Take in the results that now follow without a gap."""
        first = len(self.results)
        while len(self.results) in self._ahead:
            self.results.append(self._ahead.pop(len(self.results)))
        self._leaders = self._finals.leaders(self._leaders + self.results[first:])
        self._choose()

    def _choose(self) -> None:
        best = best_of([*self._leaders[:1], *self._finalists.values()])
        if best is not None and best is not self._best:
            self._best = best
            self._deliver(best)
        self._progress.update(len(self.results), self._best)

    def _add_finalist(self, evaluation: Evaluation, checkpoint: Checkpoint | None) -> None:
        """Of two trainings from one seed, the longer includes the shorter."""
        earlier = self._finalists.get(evaluation.seed)
        if earlier is None or evaluation.iterations >= earlier.iterations:
            self._store.add(evaluation, checkpoint)
            self._finalists[evaluation.seed] = evaluation
            self._choose()

    def _drop_finalists(self, seeds: Iterable[int]) -> None:
        self._store.drop_finalists([self._finalists.pop(seed) for seed in seeds])
        self._choose()

    def _record(
        self, evaluation: Evaluation, checkpoint: Checkpoint | None, sequence: JobSequence
    ) -> None:
        in_play = sequence.strategy.in_play
        may_lead = not self._leaders or evaluation.loss < self._leaders[0].loss
        self._store.add(evaluation, checkpoint if may_lead or in_play is not None else None)
        self._ahead[evaluation.id] = evaluation
        del self._unfinished[evaluation.id]
        self._advance()
        if evaluation.seed in self._finalists:
            self._drop_finalists([evaluation.seed])

        keep = {*self._ahead, *(leader.id for leader in self._leaders[:1])}
        if in_play is not None:
            keep |= {*in_play, *range(sequence.told, len(self.results))}
            keep |= {i for job in self._unfinished.values() for i in job.proposal.start.values()}
        self._store.keep_states(keep)
        if len(self.results) >= _HOPELESS and all(e.error for e in self.results[:_HOPELESS]):
            raise ValueError(f"Every candidate failed, the first with {self.results[0].error}")

    def _reserve(self) -> float:
        """The seconds that the finalists would need."""
        if not self._budget.finalists or math.isinf(self._budget.seconds):
            return 0.0
        return self._finals.expected_seconds(self._leaders, len(self.results), self._workers.count)

    def search(self, sequence: JobSequence) -> None:
        """Run jobs until the budget is spent. Those that the log holds are not run again."""
        budget, workers = self._budget, self._workers
        # A gap left by an interruption is always filled, so that no finished result stays hidden.
        limit = max(budget.evaluations, *self._ahead, 0)
        while True:
            while sequence.next_id < limit and sequence.needed <= len(self.results):
                number = sequence.next_id
                if number < len(self.results) or number in self._ahead:
                    sequence.skip(self._ahead.get(number) or self.results[number], self.results)
                    continue
                # One job waits ready for each worker, so that none idles while the guide thinks.
                reserve = self._reserve()
                out_of_time = number > 0 and time.time() >= budget.search_end(reserve)
                if out_of_time or len(workers) >= 2 * workers.count:
                    break
                job = self._unfinished[number] = sequence.next_job(self.results)
                self._submit(job, budget.last_call(reserve), max(workers.cores // workers.count, 1))
            if not len(workers):
                return
            for evaluation, checkpoint in workers.collect(_PATIENCE):
                if evaluation.stop_reason != "time":
                    self._record(evaluation, checkpoint, sequence)
                elif self._best is None or evaluation.loss < self._best.loss:
                    # Cut by the clock, it has no place in the sequence, but is the best model.
                    self._add_finalist(replace(evaluation, phase="final"), checkpoint)
            self._progress.update(len(self.results), self._best)

    def finish(self) -> None:
        """Train the finalists, and forget those of a shorter search. Each takes any idle cores."""
        jobs, stored = self._finals.jobs(self._leaders, self.results), self._finalists
        due = [j for j in jobs if j.seed not in stored or stored[j.seed].stop_reason == "time"]
        count, now = self._workers.count, time.time()
        for index, job in enumerate(due):
            share = (index // count + 1) / math.ceil(len(due) / count)
            self._submit(job, now + (self._budget.end - now) * share, self._workers.cores)
        while len(self._workers):
            self._progress.finalists(len(due) - len(self._workers), len(due))
            for outcome in self._workers.collect(_PATIENCE):
                self._add_finalist(*outcome)

        # Under a clock the log is not reproducible anyway, and a better model must not be lost.
        keep = {job.seed for job in jobs}
        if math.isfinite(self._budget.seconds) and (best := best_of(stored.values())):
            keep.add(best.seed)
        self._drop_finalists(stored.keys() - keep)
