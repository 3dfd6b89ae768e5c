"""Engines advance a GAN and run its generator. Everything else exists once, above them."""

from typing import Protocol

from autogan.batches import TrainingSet
from autogan.engines.compiled import CompiledEngine
from autogan.genome import Genome
from autogan.simd.vector import Floats
from autogan.state import GANState

DEVICES = ("auto", "cpu", "cuda")
ENGINES = ("auto", "compiled", "torch")


class Engine(Protocol):
    def advance(self, iterations: int) -> None:
        """Train. An iteration is D's updates and then G's, each on a fresh batch."""

    def generate(self, inputs: Floats) -> Floats:
        """Run G, with averaged weights, on rows of noise followed by any one-hot label."""

    def state(self) -> GANState:
        """A copy of the current state."""


def check_device(device: str) -> None:
    """Raise ValueError unless training can run there."""
    if device not in DEVICES:
        raise ValueError(f"Unknown device {device!r}. Choose from {', '.join(DEVICES)}.")
    if device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise ValueError("The device is cuda, but torch finds no GPU. Use the device cpu.")


def open_engine(
    genome: Genome,
    data: TrainingSet,
    state: GANState,
    engine: str = "auto",
    device: str = "auto",
    e_gan: float | None = None,
) -> Engine:
    """The compiled engine on the CPU, and the torch engine on a GPU or when it is asked for."""
    check_device(device)
    if engine not in ENGINES:
        raise ValueError(f"Unknown engine {engine!r}. Choose from {', '.join(ENGINES)}.")
    if engine == "compiled" and device == "cuda":
        raise ValueError("The compiled engine runs only on the CPU. Use the torch engine on cuda.")
    if engine == "torch" or device == "cuda" or e_gan is not None:
        import torch

        from autogan.engines.eager import Draws, TorchEngine
        from autogan.engines.egan import EGANEngine

        draws = Draws(genome, data, torch.device("cuda" if device == "cuda" else "cpu"))
        if e_gan is not None:
            return EGANEngine(genome, data, state, draws, e_gan)
        return TorchEngine(genome, data, state, draws)
    return CompiledEngine(genome, data, state)
