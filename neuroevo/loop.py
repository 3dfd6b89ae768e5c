"""The one loop behind every strategy: budget, workers, log and resume."""

import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, as_completed, wait
from dataclasses import replace

from autogan import Checkpoint, Schedule
from neuroevo import finals
from neuroevo.budget import Budget
from neuroevo.jobs import Evaluation, Job, best_of
from neuroevo.progress import Progress
from neuroevo.sequence import JobSequence
from neuroevo.store import Store
from neuroevo.worker import Outcome, run_job

_HOPELESS = 10  # If this many fail with an error before any is scored, the cause is not the genome.


class Loop:
    """`deliver` is called with each result that becomes the run's best."""

    def __init__(
        self,
        store: Store,
        budget: Budget,
        pool: Executor,
        workers: int,
        progress: Progress,
        deliver: Callable[[Evaluation], None],
        retrained: int,
    ) -> None:
        self._store, self._budget, self._pool, self._workers = store, budget, pool, workers
        self._progress, self._deliver, self._retrained = progress, deliver, retrained
        self._ahead = store.results()  # Finished before a job with a lower id.
        if self._ahead and all(evaluation.error for evaluation in self._ahead.values()):
            store.clear()  # The cause was not the genomes, and may have been mended since.
            self._ahead = {}
        self._unfinished: dict[int, Job] = {}
        self._leaders: list[Evaluation] = []
        self._finalists = {finalist.seed: finalist for finalist in store.finalists()}
        self._best: Evaluation | None = None
        self.results: list[Evaluation] = []
        self._advance()

    def _submit(self, job: Job, deadline: float) -> Future[Outcome]:
        start = job.proposal.start.items()
        sources = {
            role: (self.results[source].genome, self._store.state(self.results[source]))
            for role, source in start
        }
        return self._pool.submit(run_job, job, sources, deadline)

    def _advance(self) -> None:
        """Take in the results that now follow without a gap."""
        first = len(self.results)
        while len(self.results) in self._ahead:
            self.results.append(self._ahead.pop(len(self.results)))
        self._leaders = finals.leaders(self._leaders + self.results[first:], self._retrained)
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
        if len(self.results) >= _HOPELESS and all(e.error for e in self.results):
            raise ValueError(f"Every candidate failed, the first with {self.results[0].error}")

    def search(self, sequence: JobSequence, finals_seconds: Callable[[], float]) -> None:
        """Run jobs until the budget is spent. Those that the log holds are not run again."""
        budget, running = self._budget, set[Future[Outcome]]()
        # A gap left by an interruption is always filled, so that no finished result stays hidden.
        limit = max(budget.evaluations, *self._ahead, 0)
        while True:
            while sequence.next_id < limit and sequence.needed <= len(self.results):
                number = sequence.next_id
                if number < len(self.results) or number in self._ahead:
                    sequence.skip(self._ahead.get(number) or self.results[number], self.results)
                    continue
                # One job waits ready for each worker, so that none idles while the guide thinks.
                reserve = finals_seconds()
                out_of_time = number > 0 and time.time() >= budget.search_end(reserve)
                if out_of_time or len(running) >= 2 * self._workers:
                    break
                job = self._unfinished[number] = sequence.next_job(self.results)
                running.add(self._submit(job, budget.last_call(reserve)))
            if not running:
                return
            done, running = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in done:
                evaluation, checkpoint = future.result()
                if evaluation.stop_reason != "time":
                    self._record(evaluation, checkpoint, sequence)
                elif self._best is None or evaluation.loss < self._best.loss:
                    # Cut by the clock, it has no place in the sequence, but is the best model.
                    self._add_finalist(replace(evaluation, phase="final"), checkpoint)
            self._progress.update(len(self.results), self._best)

    def finalist_jobs(self, schedule: Schedule, seed: int) -> list[Job]:
        return finals.finalist_jobs(self._leaders, self.results, schedule, seed, self._retrained)

    def finish(self, jobs: list[Job]) -> None:
        """Train the finalists, and forget those of a shorter search."""
        stored = self._finalists
        due = [j for j in jobs if j.seed not in stored or stored[j.seed].stop_reason == "time"]
        waves, now = math.ceil(len(due) / self._workers), time.time()
        futures = [
            self._submit(job, now + (self._budget.end - now) * (i // self._workers + 1) / waves)
            for i, job in enumerate(due)
        ]
        self._progress.finalists(0, len(due))
        for done, future in enumerate(as_completed(futures), 1):
            self._add_finalist(*future.result())
            self._progress.finalists(done, len(due))

        # Under a clock the log is not reproducible anyway, and a better model must not be lost.
        keep = {job.seed for job in jobs}
        if math.isfinite(self._budget.seconds) and (best := best_of(stored.values())):
            keep.add(best.seed)
        self._drop_finalists(stored.keys() - keep)
