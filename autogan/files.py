"""Arrays with a versioned JSON header, as safetensors. Reading one never runs code."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

StrPath = str | os.PathLike[str]
Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is whole."""
    target = Path(path)
    partial = target.with_name(f".partial-{os.getpid()}-{target.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write(
    path: StrPath, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays
) -> None:
    metadata = {"neuroevo-gan": json.dumps({"kind": kind, "version": version, **header})}
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as partial:
        partial.write_bytes(save(contiguous, metadata))


@contextmanager
def reading(path: StrPath, kind: str, version: int) -> Iterator[tuple[Any, Arrays]]:
    """Yield the header and the arrays. Errors in interpreting them are blamed on the file."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {})["neuroevo-gan"])
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        if header["kind"] != kind:
            raise ValueError(f"it holds a {header['kind']}")
        if header["version"] > version:
            raise ValueError(f"it has the newer version {header['version']}: upgrade neuroevo-gan")
        yield header, arrays
    except (
        SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise ValueError(
            f"{path} is not a readable {kind} ({error}). Restore it from a copy."
        ) from error
