"""AutoGAN's stopping rule for a torch training loop of your own."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autogan.encoding import Rows
from autogan.form import flattened
from autogan.oracles import Oracle, OracleSource, Reference, make_oracle
from autogan.stopping import Schedule
from autogan.watcher import Watcher

Latent = int | Sequence[int] | Callable[[int], Tensor]

_BATCH = 250


def as_array(values: Any) -> Any:
    if isinstance(values, Tensor):
        return (values.double() if values.is_floating_point() else values).numpy(force=True)
    return values


def first_weights(module: nn.Module) -> Tensor:
    """What tells a module's device and dtype."""
    return next(module.parameters(), torch.empty(0))


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's and NumPy's global generators, and give the caller's states back afterwards."""
    on_gpu, numpy_state = device.type == "cuda", np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if on_gpu:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002


@contextmanager
def in_mode(module: nn.Module, training: bool) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    module.train(training)
    try:
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def draw_latent(latent: Latent, count: int, like: Tensor) -> Tensor:
    if callable(latent):
        return torch.as_tensor(latent(count)).to(like)
    shape = latent if isinstance(latent, Sequence) else [latent]
    return torch.randn(count, *shape, device=like.device, dtype=like.dtype)


class Monitor(Watcher[dict[str, Any]]):
    """Call `step` after each iteration, and `restore` at the end.

    The generator is called as `generator(noise)`, or `generator(noise, labels)` if there are
    labels and it is `conditional`. `latent` is the size or shape of standard normal noise, or a
    function from a count to noise. `real` is in the units of the generator's output, and is best
    kept out of the training. Scoring leaves the training exactly as it would have been.
    """

    clock = time.perf_counter

    def __init__(
        self,
        generator: nn.Module,
        real: Any,
        labels: Any = None,
        *,
        latent: Latent,
        oracle: OracleSource = "auto",
        unit: int = 100,
        patience: int | None = 15,
        iterations: int = 100_000,
        conditional: bool = True,
        seed: int = 0,
    ) -> None:
        schedule, self._steps = Schedule(unit, patience, iterations), 0
        if not isinstance(real, Reference):
            real = Reference.of(as_array(real), as_array(labels))
        self._generator, self._latent, self._seed = generator, latent, seed
        self._conditional = conditional and real.labels is not None
        self._shape = real.shape or real.rows.shape[1:]
        try:
            self._generate(2, real.labels)
        except TypeError as error:
            call = "generator(noise, labels)" if self._conditional else "generator(noise)"
            raise ValueError(
                f"Cannot call {call} ({error}). Give labels only to a conditional generator."
            ) from error
        judge = make_oracle(oracle, real)
        if judge.needs_conditional and not conditional:
            raise ValueError(f"The {judge.name} oracle needs a conditional generator. Try cds.")
        super().__init__(judge, schedule)

    def _generate(self, count: int, labels: Any) -> Rows:
        like, parts = first_weights(self._generator), []
        with torch.no_grad(), in_mode(self._generator, False), seeded(self._seed, like.device):
            for start in range(0, count, _BATCH):
                inputs = [draw_latent(self._latent, min(_BATCH, count - start), like)]
                if self._conditional:
                    inputs.append(torch.tensor(labels[start:][: len(inputs[0])]).to(like.device))
                parts.append(as_array(self._generator(*inputs)))
        samples = np.concatenate(parts)
        if samples[0].size != math.prod(self._shape):
            raise ValueError(
                f"The generator gives {samples[0].size} values a sample, but the real data has "
                f"shape {self._shape}. Give data like its output."
            )
        flat = samples.ndim == 2 or len(self._shape) == 1
        return flattened(samples.reshape(count, *self._shape) if flat else samples)

    def _sample(self, oracle: Oracle) -> Rows | None:
        samples = self._generate(oracle.count, oracle.labels)
        return samples if np.isfinite(samples).all() else None

    def step(self) -> bool:
        """Count an iteration, and score the generator if a unit has ended. True means stop."""
        self._steps += 1
        if self.stop_reason is None and self._steps == self.due:
            self.look(self._sample, lambda: copy.deepcopy(self._generator.state_dict()))
        return self.stop_reason is not None

    def restore(self) -> None:
        """Give the generator its best weights, normalisation statistics included."""
        if self.weights is None:
            raise ValueError(
                f"No generator had a finite score in {self._steps} iterations, with one scored "
                f"every {self.schedule.unit}. Train for longer, or lower the learning rate."
            )
        self._generator.load_state_dict(self.weights)
