"""Train one GAN until an oracle says that it has stopped improving (Nazari et al., 2023)."""

from autogan.checkpoint import Checkpoint
from autogan.encoding import Encoder
from autogan.genome import Genome, Layer, Network
from autogan.model import Model
from autogan.oracles import IGD, MMD, ORACLES, Neighbours, Oracle, Reference
from autogan.stopping import Schedule, Stopper
from autogan.trainer import Task, Training, train

__all__ = [
    "IGD",
    "MMD",
    "ORACLES",
    "Checkpoint",
    "Encoder",
    "Genome",
    "Layer",
    "Model",
    "Neighbours",
    "Network",
    "Oracle",
    "Reference",
    "Schedule",
    "Stopper",
    "Task",
    "Training",
    "train",
]
