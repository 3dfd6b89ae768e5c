"""Train one GAN until an oracle says that it has stopped improving (Nazari et al., 2023)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autogan.checkpoint import Checkpoint
from autogan.encoding import Encoder
from autogan.genome import Genome, Layer, Network
from autogan.model import Model
from autogan.oracles import ORACLES, Oracle, Reference
from autogan.oracles.classifiers import CDS, CASReal, CASSyn
from autogan.oracles.custom import scored_by
from autogan.oracles.frechet import FCD, Frechet
from autogan.oracles.igd import IGD
from autogan.oracles.images import Images
from autogan.oracles.mmd import MMD
from autogan.oracles.neighbours import Neighbours
from autogan.oracles.pretrained import FID, IS
from autogan.oracles.tables import Tables
from autogan.presets import PRESETS
from autogan.stopping import Schedule, Stopper
from autogan.task import Task
from autogan.trainer import Training, train
from autogan.watcher import Watcher

if TYPE_CHECKING:
    from autogan.fitting import fit
    from autogan.monitor import Monitor
    from autogan.oversampler import GANOverSampler

__all__ = [
    "CDS",
    "FCD",
    "FID",
    "IGD",
    "IS",
    "MMD",
    "ORACLES",
    "PRESETS",
    "CASReal",
    "CASSyn",
    "Checkpoint",
    "Encoder",
    "Frechet",
    "GANOverSampler",
    "Genome",
    "Images",
    "Layer",
    "Model",
    "Monitor",
    "Neighbours",
    "Network",
    "Oracle",
    "Reference",
    "Schedule",
    "Stopper",
    "Tables",
    "Task",
    "Training",
    "Watcher",
    "fit",
    "scored_by",
    "train",
]

# These import torch or scikit-learn, which takes seconds that a search's workers must not spend.
_ON_FIRST_USE = {"fit": "fitting", "Monitor": "monitor", "GANOverSampler": "oversampler"}


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'autogan' has no attribute {name!r}")
    return getattr(import_module(f"autogan.{_ON_FIRST_USE[name]}"), name)
