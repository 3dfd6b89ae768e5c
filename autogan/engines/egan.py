"""E-GAN's training (Wang et al., 2019), with one surviving generator."""

from collections.abc import Callable

import torch
from torch import Tensor

from autogan.batches import TrainingSet
from autogan.engines.eager import Draws, TorchEngine
from autogan.genome import Genome
from autogan.losses import LOSSES
from autogan.state import GANState

_STANDARD = LOSSES["standard"]
_JUDGED = 256

MUTATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "minimax": lambda logits: -_STANDARD.fake(logits),
    "heuristic": _STANDARD.generator,
    "least_squares": lambda logits: (logits.sigmoid() - 1) ** 2,
}


class EGANEngine(TorchEngine):
    """Each step of G is tried with three losses. The fittest child goes on, with its Adam state.

    Fitness is mean D(G(z)) - `diversity` × log of the squared norm of D's gradient.
    """

    def __init__(
        self, genome: Genome, data: TrainingSet, state: GANState, draws: Draws, diversity: float
    ) -> None:
        super().__init__(genome, data, state, draws)
        self._diversity = diversity

    def _fitness(self, real: Tensor, noise: Tensor, labels: Tensor) -> float:
        with torch.no_grad():
            fake = self._fake(noise, labels)
        on_real, on_fake = self._judge_both(real, fake, labels)
        loss = (_STANDARD.real(on_real) + _STANDARD.fake(on_fake)).mean()
        (gradient,) = torch.autograd.grad(loss, self._d.module.weights)
        quality = on_fake.detach().sigmoid().mean()
        return float(quality - self._diversity * (gradient.square().sum() + 1e-12).log())

    def _update_generator(self) -> None:
        _, noise, labels = self._batch()
        batches = [self._batch() for _ in range(-(-_JUDGED // self._genome.batch_size))]
        judged = [torch.cat(parts) for parts in zip(*batches, strict=True)]
        parent, children = self._g.copy(), []
        for mutation in MUTATIONS.values():
            self._g.restore(parent)
            self._g.minimise(mutation(self._judge_generated(noise, labels)).mean(), self._clock)
            children.append((self._fitness(*judged), self._g.copy()))
        self._g.restore(max(children, key=lambda child: child[0])[1])
