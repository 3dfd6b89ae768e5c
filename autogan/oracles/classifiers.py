"""The oracles of Nazari et al. (2023) that ask a classifier. Higher is better.

One clean prototype per class satisfies CAS-syn and CDS: they do not see collapse within a class.
"""

import numpy as np
from numpy.typing import NDArray

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import Oracle, Reference
from autogan.oracles.networks import fit_classifier, real_classifier
from autogan.oracles.scaling import scaling_of

_PER_CLASS, _LEAST_PER_CLASS, _MOST_SAMPLES = 500, 20, 2000
_PARTS = 10


def macro_f1(truth: Labels, predicted: Labels) -> float:
    """The mean F1 of the classes that occur in `truth`."""
    present = np.unique(truth)
    hits, real, claimed = (
        np.bincount(labels, minlength=present[-1] + 1)[present]
        for labels in (truth[truth == predicted], truth, predicted)
    )
    return float(np.mean(2 * hits / (real + claimed)))


def confidence_and_diversity(logits: NDArray[np.floating]) -> float:
    """exp(mean KL(p(y|x) ‖ p(y))), averaged over ten parts. From 1 to the number of classes."""
    shuffled = np.random.default_rng(0).permutation(logits).astype(np.float64)
    p = np.exp(shuffled - shuffled.max(1, keepdims=True))
    p /= p.sum(1, keepdims=True)
    divergences = [
        (part * np.log((part + 1e-16) / (part.mean(0) + 1e-16))).sum(1).mean()
        for part in np.array_split(p, min(_PARTS, len(p)))
    ]
    return float(np.exp(divergences).mean())


class _Balanced(Oracle):
    """Asks for as many samples of each class, however rare it is."""

    higher_is_better, needs = True, ("labels",)

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        present = np.unique(np.asarray(reference.known[1]))
        if len(present) < 2:
            raise ValueError(f"The {self.name} oracle needs two classes or more. Choose another.")
        each = max(min(_PER_CLASS, _MOST_SAMPLES // len(present)), _LEAST_PER_CLASS)
        self.labels, self.count = np.tile(present, each), each * len(present)


class CASReal(_Balanced):
    """Macro F1 on real rows of a classifier that is fitted afresh on the samples."""

    name, extractor, needs_conditional = "cas-real", "network fitted on the samples", True

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        self._scaling, self._classes = scaling_of(reference, standardise=False), reference.classes
        self._rows, self._truth = reference.rows, np.asarray(reference.labels)

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        wanted = np.asarray(self.labels if labels is None else labels)
        classifier = fit_classifier(self._scaling, samples, wanted, self._classes, epochs=20)
        return macro_f1(self._truth, classifier(self._rows).argmax(1))


class _RealClassifier(_Balanced):
    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        self._classifier = reference.once(real_classifier)
        self.extractor, self.real_count = str(self._classifier), len(reference.known[0])


class CASSyn(_RealClassifier):
    """Macro F1 on the samples, against the labels asked for, of a classifier of real rows."""

    name, needs_conditional = "cas-syn", True

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        wanted = np.asarray(self.labels if labels is None else labels)
        return macro_f1(wanted, self._classifier(samples).argmax(1))


class CDS(_RealClassifier):
    """The Inception score's formula, on a classifier of real rows."""

    name = "cds"

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        return confidence_and_diversity(self._classifier(samples))
