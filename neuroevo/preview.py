"""The little of the real data that a run keeps, for its report to show beside the samples."""

from typing import Any

import numpy as np

from autogan import Reference
from autogan.encoding import Rows, commonest
from autogan.form import is_picture
from neuroevo.data import Dataset

Preview = dict[str, Any]

_IMAGES, _IMAGE_VALUES = 40, 2**18
_POINTS, _COLUMNS, _BINS, LEVELS = 1000, 24, 20, 12


def shares(column: Rows, description: dict[str, Any]) -> list[float]:
    """Of each level or bin, and last of everything else, missing values included."""
    if "levels" in description:
        counts = (column[:, None] == np.array(description["levels"])).sum(0)
    else:
        edges = description["edges"]
        counts = np.histogram(column[~np.isnan(column)].clip(edges[0], edges[-1]), edges)[0]
    return list((np.append(counts, len(column) - counts.sum()) / len(column)).tolist())


def _describe(column: Rows, categorical: bool) -> dict[str, Any]:
    levels, counts = np.unique(present := column[~np.isnan(column)], return_counts=True)
    if categorical or len(levels) <= LEVELS:
        description = {"levels": np.sort(commonest(levels, counts, LEVELS)).tolist()}
    else:
        low, high = np.quantile(present, [0.005, 0.995])
        low, high = (low, high) if low < high else levels[[0, -1]]
        whole = (levels == levels.round()).all()
        step = np.ceil((high - low + 1) / _BINS) if whole else (high - low) / _BINS
        edges = np.floor(low) - 0.5 if whole else low
        bins = np.ceil((high - low + whole) / step)
        description = {"edges": np.unique(edges + step * np.arange(bins + 1)).tolist()}
    return description | {"shares": shares(column, description)}


def make_preview(dataset: Dataset, test: Reference) -> Preview:
    """A few images, or some points in two columns, or else only histograms."""
    if is_picture(dataset.form.image):
        count = min(_IMAGES, _IMAGE_VALUES // test.rows.shape[1])
        labels = None if test.labels is None else test.labels[:count].tolist()
        return {"images": test.rows[:count].round(4).tolist(), "labels": labels}
    rows = test.known[0][:50_000]
    if rows.shape[1] > 1 and dataset.is_thin:
        pair = [0, min(rows.shape[1] - 1, 2)]
        return {"points": rows[:_POINTS, pair].tolist(), "of": pair}
    kinds = test.categorical or [False] * rows.shape[1]
    varied = (i for i, column in enumerate(rows.T) if len(np.unique(column[:1000])) > 1)
    chosen = [index for index, _ in zip(varied, range(_COLUMNS), strict=False)] or [0]
    return {"columns": [_describe(rows[:, i], kinds[i]) for i in chosen], "of": chosen}
