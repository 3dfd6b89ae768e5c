"""The oracles that use ImageNet's InceptionV3."""

from __future__ import annotations

from typing import TYPE_CHECKING

from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.files import StrPath
from autogan.oracles.base import SAMPLES, Oracle, Reference
from autogan.oracles.classifiers import confidence_and_diversity
from autogan.oracles.frechet import Frechet

if TYPE_CHECKING:
    from autogan.oracles.inception import Inception

SIDE = 75  # The least that the network takes. Its own 299 has 16 times the pixels.


def _inception(reference: Reference, weights: StrPath | None, side: int) -> Inception:
    from autogan.oracles.inception import Inception

    return reference.once(Inception, weights, side)


class FID(Frechet):
    """The Fréchet distance on the 2,048 pooled features. `weights` is a folder or a file."""

    name, needs = "fid", ("image",)

    def __init__(
        self,
        reference: Reference,
        weights: StrPath | None = None,
        side: int = SIDE,
        count: int = SAMPLES,
    ) -> None:
        self.check(reference)
        network = _inception(reference, weights, side)
        super().__init__(reference, network, count)
        self.name = "fid" if network.is_pretrained else "frechet"


class IS(Oracle):
    """The Inception score, from the pretrained head. Higher is better."""

    name, needs, higher_is_better = "is", ("image",), True

    def __init__(
        self,
        reference: Reference,
        weights: StrPath | None = None,
        side: int = SIDE,
        count: int = SAMPLES,
    ) -> None:
        super().__init__(reference, count)
        self._network = _inception(reference, weights, side)
        self.name = "is" if self._network.is_pretrained else "confidence-diversity"
        self.extractor, self.real_count = str(self._network), 0

    def __call__(self, samples: Rows, labels: Labels | None = None) -> float:
        return confidence_and_diversity(self._network.logits(samples))
