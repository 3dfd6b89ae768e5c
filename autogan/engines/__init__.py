"""Engines advance a GAN and run its generator. Everything else exists once, above them."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine
from autogan.genome import Genome
from autogan.simd.vector import Floats
from autogan.state import GANState

ENGINES = ("auto", "compiled", "torch", "interleaved")
STREAMS = 32  # Trainings at once on a GPU. Torch has no more streams.


class DeviceLost(BrokenExecutor):
    """This process can no longer use its GPU."""


class Engine(Protocol):
    clock: Callable[[], float]  # What its time is measured by.

    def advance(self, iterations: int) -> None:
        """Train. An iteration is D's updates and then G's, each on a fresh batch."""

    def generate(self, inputs: Floats) -> Floats:
        """Run G, with averaged weights, on rows of noise followed by any one-hot label."""

    def state(self) -> GANState:
        """A copy of the current state."""


def count_gpus() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def open_engine(
    genome: Genome,
    data: TrainingSet,
    state: GANState,
    engine: str = "auto",
    device: str = "cpu",
    e_gan: float | None = None,
    threads: int = 1,
) -> AbstractContextManager[Engine]:
    """`auto` is `compiled` on the CPU, and on a GPU `interleaved`: torch, replayed as a graph
    beside other threads' trainings. E-GAN's choices need the host, so it runs on plain `torch`.
    `threads` is the most that the compiled engine may use."""
    if engine not in ENGINES:
        raise ValueError(f"Unknown engine {engine!r}. Choose from {', '.join(ENGINES)}.")
    if engine in ("auto", "compiled") and device == "cpu" and e_gan is None:
        return nullcontext(CompiledEngine(genome, data, state, threads=threads))
    if engine == "compiled":
        raise ValueError(
            "The compiled engine runs only plain GANs on the CPU. Use the engine auto."
        )
    import torch

    from autogan.engines.eager import Draws, TorchEngine
    from autogan.engines.egan import EGANEngine
    from autogan.engines.interleaved import interleaved

    if device != "cpu" and not count_gpus():
        raise ValueError(f"The device is {device}, but torch finds no GPU. Use the device cpu.")
    place = torch.device("cuda:0" if device == "cuda" else device)
    if e_gan is not None:
        return nullcontext(EGANEngine(genome, data, state, Draws(genome, data, place), e_gan))
    if engine == "torch":
        return nullcontext(TorchEngine(genome, data, state, Draws(genome, data, place)))
    return interleaved(genome, data, state, place)
