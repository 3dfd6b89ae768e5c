"""Built-in names, files, arrays and DataFrames, each opened as a `Dataset`."""

import re
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from autogan.form import LEAST_SIDE
from neuroevo.data.dataset import MAX_FEATURES, MAX_SIDE, Dataset
from neuroevo.data.mixtures import MIXTURES, Mixture
from neuroevo.data.pareto import ParetoProblem

_TABLES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
_NAMES = "gaussians8, gaussians25, F1 to F9 (F5:784 for more variables) or digits"

# The rows of a built-in problem are the same in every run; only their split follows the seed.
_PROBLEM_SEED = 0


def open_data(
    data: Any,
    y: Any = None,
    target: str | int | None = None,
    size: int | None = None,
    types: Mapping[Any, str] | None = None,
    exclude: Iterable[Any] = (),
) -> Dataset:
    """`y` gives the rows' labels; `target` names a table's column that does. `size` is the longer
    side to which a folder's images are scaled."""
    if size is not None:
        if not (isinstance(data, str | PathLike) and Path(data).is_dir()):
            raise ValueError("Only a folder of images can be resized. Leave the size out.")
        if size not in range(LEAST_SIDE, MAX_SIDE + 1):
            raise ValueError(f"size must be from {LEAST_SIDE} to {MAX_SIDE}, not {size!r}.")
    if y is not None and target is not None:
        raise ValueError("Both labels and a target column were given. Give one of them.")
    if isinstance(data, str) and (builtin := _builtin(data)) is not None:
        data = builtin
    path = Path(data) if isinstance(data, str | PathLike) else None
    if path is not None and not path.exists():
        raise ValueError(f"There is no file or data set '{path}'. Give a file, or {_NAMES}.")
    is_table_file = path is not None and path.suffix.lower() in _TABLES and path.is_file()
    if is_table_file or hasattr(data, "columns"):
        from neuroevo.data.tables import open_table

        return open_table(path or data, y, target, types or {}, exclude)
    if target is not None or types or exclude:
        raise ValueError("Only a table has named columns, such as a target column. Leave them out.")
    if isinstance(data, Dataset):
        if y is not None:
            raise ValueError(f"{data.name} takes no labels of yours. Leave y out.")
        return data
    if path is None:
        return Dataset.of("data", data, y)
    rows, labels = _read_arrays(path, size)
    return replace(Dataset.of(path.resolve().name, rows, labels if y is None else y), path=path)


def mixture_data(name: str, mixture: Mixture) -> Dataset:
    rows = mixture.sample(12_000, np.random.default_rng(_PROBLEM_SEED))
    return replace(Dataset.of(name, rows), measure=mixture.measure)


def _builtin(name: str) -> Dataset | None:
    if name in MIXTURES:
        return mixture_data(name, MIXTURES[name])
    if match := re.fullmatch(r"F([1-9])(?::(\d+))?", name):
        problem = ParetoProblem(int(match[1]), int(match[2] or 10))
        if problem.variables > MAX_FEATURES:
            raise ValueError(f"{name} has too many variables. Ask for at most {MAX_FEATURES:,}.")
        dataset = Dataset.of(name, problem.sample(3000, np.random.default_rng(_PROBLEM_SEED)))
        return replace(dataset, held_out=1000, bounds=problem.bounds, objectives=problem.objectives)
    if name == "digits":
        from sklearn.datasets import load_digits

        digits = load_digits()
        return Dataset.of(name, digits.images, digits.target)
    return None


def _read_arrays(path: Path, size: int | None) -> tuple[Any, Any]:
    from neuroevo.data import images

    if path.is_dir():
        return images.read_folder(path, size)
    if path.suffix.lower() in (".npy", ".npz"):
        return _read_numpy(path)
    if images.is_idx(path):
        return images.read_idx(path)
    raise ValueError(
        f"Cannot read {path}. Give a .csv, .tsv, .parquet, .xlsx, .npy, .npz or IDX file, or a "
        "folder of images."
    )


def _read_numpy(path: Path) -> tuple[Any, Any]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            stored = {"X": loaded} if isinstance(loaded, np.ndarray) else loaded
            names, arrays = list(stored), {key: stored[key] for key in ("X", "y") if key in stored}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, tokenize.TokenError) as error:
        raise ValueError(
            f"{path} is damaged, or holds Python objects. Save numeric arrays with numpy.save."
        ) from error
    if "X" not in arrays:
        raise ValueError(f"{path} has the arrays {names}. Name the rows X, and any labels y.")
    return arrays["X"], arrays.get("y")
