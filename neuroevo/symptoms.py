"""Signs of collapse and of copying, whatever the oracle says."""

import numpy as np

from autogan import Reference
from autogan.encoding import Rows
from autogan.oracles.distances import between, within
from autogan.oracles.scaling import scaling_of

_MOST_COMPARED, _TRAINING_FOR_EACH = 2**19, 5


def cautions(figures: dict[str, dict[str, float]]) -> list[str]:
    variety, coverage, copying = (figures[n]["model"] for n in ("variety", "coverage", "copying"))
    messages = {
        "The generator has collapsed in part: its samples crowd together, and miss some of the "
        "real data. Search for longer.": variety < 0.5 or (variety < 0.8 and coverage < 0.7),
        "The generator copies: its samples lie nearer to training rows than to unseen ones. Give "
        "more data, or train for fewer iterations.": copying > 0.5,
    }
    return [message for message, applies in messages.items() if applies]


class Symptoms:
    """`variety` is the samples' mean distance to their nearest other, and `coverage` the share of
    real rows whose nearest row is a sample, each over what real rows give. `copying` is the excess
    of samples nearer to a training row than to any held-out one."""

    def __init__(self, test: Reference) -> None:
        most = max(_MOST_COMPARED // test.rows.shape[1], 20)
        real, self._scale = test.at_most(most), scaling_of(test, standardise=test.image is None)
        self.labels, self.count = real.labels, len(real.rows)
        self._real = self._scale(real.rows, real.labels)
        self._spacing = within(self._real)[1]
        (rows, labels), some = test.known, slice(_TRAINING_FOR_EACH * self.count)
        self._training = self._scale(rows[some], None if labels is None else labels[some])

    def __call__(self, samples: Rows) -> dict[str, float]:
        made = self._scale(samples, self.labels)
        across, trained = between(made, self._real), between(made, self._training).from_first
        expected = len(self._training.rows) / (len(self._training.rows) + self.count)
        nearer = np.mean((trained < across.from_first) + expected * (trained == across.from_first))
        return {
            "variety": float((within(made)[1].mean() + 1e-9) / (self._spacing.mean() + 1e-9)),
            "coverage": float(np.mean(np.sign(self._spacing - across.from_second)) + 1),
            "copying": max(float(nearer - expected) / (1 - expected), 0.0),
        }
