"""The report's plots, each as a Matplotlib figure."""

from neuroevo.plots.comparison import groups
from neuroevo.plots.learnt import depths, genes, network, prediction
from neuroevo.plots.results import architecture, likeness
from neuroevo.plots.search import curves, front, lineage, progress, species

__all__ = [
    "architecture",
    "curves",
    "depths",
    "front",
    "genes",
    "groups",
    "likeness",
    "lineage",
    "network",
    "prediction",
    "progress",
    "species",
]
