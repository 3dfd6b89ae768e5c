"""From whatever the user has to checked rows, split three ways."""

from neuroevo.data.dataset import Dataset, Part, Split
from neuroevo.data.sources import open_data

__all__ = ["Dataset", "Part", "Split", "open_data"]
