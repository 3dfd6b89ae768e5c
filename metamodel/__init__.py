"""Learn which architectures are good from past searches, of GANs or anything else."""

from metamodel.files import load
from metamodel.model import Metamodel
from metamodel.network import Network
from metamodel.schema import Role, Schema
from metamodel.sets import Sets, rank_sets
from metamodel.structure import aracne, chow_liu, mutual_information

fit = Metamodel.fit

__all__ = [
    "Metamodel",
    "Network",
    "Role",
    "Schema",
    "Sets",
    "aracne",
    "chow_liu",
    "fit",
    "load",
    "mutual_information",
    "rank_sets",
]
