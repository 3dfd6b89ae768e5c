"""Search for the GAN that best fits some data, and learn from each search for the next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neuroevo.api import search, train
    from neuroevo.export import sample
    from neuroevo.jobs import Evaluation, Proposal
    from neuroevo.learning import learn
    from neuroevo.reporting import report
    from neuroevo.run import Run, load
    from neuroevo.space import Space
    from neuroevo.strategies import Strategy, Turn
    from neuroevo.toolbox import deap_toolbox

__version__ = "0.1.0.dev0"

__all__ = [
    "Evaluation",
    "Proposal",
    "Run",
    "Space",
    "Strategy",
    "Turn",
    "deap_toolbox",
    "learn",
    "load",
    "report",
    "sample",
    "search",
    "train",
]

# Names are imported on first use, so that help is instant and workers load only what they run.
_MODULES = {
    "api": ("search", "train"),
    "export": ("sample",),
    "jobs": ("Evaluation", "Proposal"),
    "learning": ("learn",),
    "reporting": ("report",),
    "run": ("Run", "load"),
    "space": ("Space",),
    "strategies": ("Strategy", "Turn"),
    "toolbox": ("deap_toolbox",),
}


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("neuroevo.plots")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"neuroevo.{module}"), name)
    raise AttributeError(f"module 'neuroevo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
