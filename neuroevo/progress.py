"""What a search prints while it runs, on standard error."""

import sys
from typing import Self

from tqdm import tqdm

from neuroevo.budget import Budget
from neuroevo.jobs import Evaluation


class Progress:
    """A bar that follows whichever limit of the budget is nearer."""

    def __init__(self, budget: Budget, verbose: bool) -> None:
        self._budget, self._first, self._evaluations = budget, -1, 0
        self._best, self._stage = "", ""
        self._bar = tqdm(
            total=1.0,
            bar_format="{percentage:3.0f}%|{bar:20}| {desc}",
            disable=not verbose,
            mininterval=0.2 if sys.stderr.isatty() else 5,
            miniters=0,
        )

    def update(self, evaluations: int, best: Evaluation | None) -> None:
        if self._first < 0:
            self._first = evaluations
        self._evaluations = evaluations
        self._best = "no score yet" if best is None else f"best {best.score:.4g}"
        self._show()

    def finalists(self, done: int, total: int) -> None:
        self._stage = f", finalists {done}/{total}" if total else ""
        self._show()

    def _show(self) -> None:
        budget, elapsed = self._budget, self._budget.elapsed
        done, wanted = self._evaluations - self._first, budget.evaluations - self._first
        share = min(max(elapsed / budget.seconds, done / wanted if wanted > 0 else 1.0), 1.0)
        text = f"{self._evaluations} tried{self._stage}, {self._best}"
        if 0 < share < 1:
            text += f", {tqdm.format_interval(elapsed * (1 / share - 1))} left"
        self._bar.set_description_str(text, refresh=False)
        self._bar.update(share - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error is None:
            self._bar.n = 1.0
            self._bar.set_description_str(f"{self._evaluations} tried, {self._best}", refresh=False)
        self._bar.close()
