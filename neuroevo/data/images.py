"""Images from a folder of pictures, or from IDX files."""

import gzip
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from neuroevo.data.dataset import MAX_SIDE, MAX_VALUES, too_many_values

Pixels = NDArray[np.uint8]

_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".tif", ".tiff"}
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF")  # Pillow hands some others to programs.
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "eval", "dev"}
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def _pictures(folder: Path, seen: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Hidden files, and what archivers and file browsers leave behind, are passed over."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX", "@eaDir")):
            continue
        if path.is_dir():
            if path.resolve() not in seen:
                yield from _pictures(path, seen | {folder.resolve()})
        elif path.suffix.lower() in _SUFFIXES:
            yield path


def _labels(folder: Path, paths: list[Path]) -> list[str] | None:
    """The first subfolder that is neither common to all nor one like `train` and `test`."""
    places = [path.relative_to(folder).parts[:-1] for path in paths]
    while all(places) and (len(tops := {p[0].lower() for p in places}) == 1 or tops <= _SPLITS):
        places = [place[1:] for place in places]
    if len({place[:1] for place in places}) == 1:
        return None
    if () in places:
        raise ValueError(
            f"{paths[places.index(())]} has no class, but the subfolders beside it are classes. "
            "Move it into one, or out of the folder."
        )
    return [place[0] for place in places]


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"Cannot read the image {path} ({error}). Mend or remove it.") from error


def _upright_size(path: Path) -> tuple[int, int]:
    with _opened(path) as image:
        sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if sideways else image.size


def _common_size(sizes: list[tuple[int, int]], longest: int | None) -> tuple[int, int]:
    """That of most images or else the median, scaled to `longest` or to within the limit."""
    size, count = Counter(sizes).most_common(1)[0]
    width, height = size if 2 * count > len(sizes) else np.median(sizes, axis=0)
    scale = (longest or min(max(width, height), MAX_SIDE)) / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _rgb(path: Path, size: tuple[int, int]) -> Pixels:
    """Upright, on white, and cropped about the centre if its proportions differ."""
    with _opened(path) as opened:
        opened.draft(None, (2 * max(size),) * 2)
        image = ImageOps.exif_transpose(opened)
        if image.mode in ("I", "F"):
            raise ValueError("its 32-bit pixels have no fixed range; give such images as an array")
        if image.mode.startswith("I"):  # Pillow would clip 16 bits rather than scale them.
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return np.asarray(ImageOps.fit(image.convert("RGB"), size, Image.Resampling.LANCZOS))


def read_folder(folder: Path, longest: int | None) -> tuple[Pixels, list[str] | None]:
    """(count, height, width) if every image is grey, and else with three channels last."""
    if not (paths := list(_pictures(folder))):
        raise ValueError(
            f"{folder} holds no PNG or JPEG image. Give a folder that does, or a file."
        )
    labels = _labels(folder, paths)
    width, height = size = _common_size(list(map(_upright_size, paths)), longest)
    if len(paths) * height * width > MAX_VALUES:
        raise too_many_values(folder.name, len(paths) * height * width)
    pixels, grey = np.empty((len(paths), height, width, 3), np.uint8), True
    for path, out in zip(paths, pixels, strict=True):
        out[:] = _rgb(path, size)
        grey = grey and bool((out == out[..., :1]).all())
    return pixels[..., 0].copy() if grey else pixels, labels


def is_idx(path: Path) -> bool:
    return "idx" in path.name.lower() or "ubyte" in path.name.lower()


def _idx_array(path: Path) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            dtype, axes = _IDX_TYPES[int.from_bytes(file.read(3))], int.from_bytes(file.read(1))
            shape = np.frombuffer(file.read(4 * axes), ">u4").tolist()
            if (count := math.prod(shape)) <= MAX_VALUES:
                data = file.read(count * np.dtype(dtype).itemsize)
                return np.frombuffer(data, dtype).reshape(shape).astype(dtype[-2:])
    except (ValueError, KeyError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is not a whole IDX file. Download it again.") from error
    raise too_many_values(path.name, count)


def read_idx(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """With the labels of the file beside it that is named as MNIST's are, if there is one."""
    name = path.name.removesuffix(".gz").replace("images", "labels").replace("idx3", "idx1")
    beside = (path.with_name(name + suffix) for suffix in ("", ".gz") if "images" in path.name)
    labels = next((other for other in beside if other.is_file()), None)
    images = _idx_array(path)
    if images.ndim < 2:
        raise ValueError(f"{path} holds labels. Give the file of images.")
    return images, None if labels is None else _idx_array(labels)
