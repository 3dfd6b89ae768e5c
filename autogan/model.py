"""A trained generator that samples in the data's own units, and its file."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from autogan import files
from autogan.architecture import Layout, Stage, network_stages, parameters
from autogan.batches import Labels, with_labels
from autogan.encoding import Encoder, Rows
from autogan.engines.compiled import CompiledNetwork
from autogan.form import Form, Label
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.simd.vector import Floats

if TYPE_CHECKING:
    from autogan.engines.exported import TorchModel

MODEL_FILE = "model.safetensors"  # Its name in a run's folder.
_KIND, _VERSION = "model", 1
_CHUNK_VALUES = 2**20


def check_whole(name: str, value: object, least: int) -> None:
    """Raise ValueError unless `value` is a whole number from `least` up."""
    if not isinstance(value, int | np.integer) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    genome: Genome
    weights: Floats
    encoder: Encoder
    form: Form

    def __post_init__(self) -> None:
        fits = self.weights.shape == (parameters(self.stages),)
        if not fits or math.prod(self.form.shape) != self.layout.features:
            raise ValueError("The weights, the genome and the data's shape do not match.")

    def __repr__(self) -> str:
        return f"Model(shape={self.form.shape}, classes={list(self.form.classes)})"

    @property
    def layout(self) -> Layout:
        return Layout(self.encoder.spans, len(self.form.classes), self.form.image)

    @property
    def stages(self) -> tuple[Stage, ...]:
        return network_stages(self.genome, self.layout, "generator")

    def sample(self, n: int, label: Label | None = None, seed: int | None = None) -> Any:
        """`n` rows in the form of the data: an array, or a DataFrame with any target column.

        Without a `label`, classes come in their real proportions. With no seed, calls differ.
        """
        rows, labels = self.draw(n, label, seed)
        if self.form.columns is None:
            return self.form.array(rows)
        import pandas

        in_table = self.form.target_position is not None
        return pandas.DataFrame(self.form.table(rows, labels if in_table else None))

    def sample_labelled(
        self, n: int, label: Label | None = None, seed: int | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """(X, y) as arrays, from a model that was trained with labels."""
        rows, labels = self.draw(n, label, seed)
        if labels is None:
            raise ValueError("This model was trained without labels. Use sample.")
        return self.form.array(rows), self.form.label_values(labels)

    def draw(self, n: int, label: Label | None, seed: int | None) -> tuple[Rows, Labels | None]:
        """Flat rows and their class numbers."""
        rows, labels = zip(*self.chunks(n, label, seed), strict=True)
        return np.concatenate(rows), np.concatenate(labels) if self.form.classes else None

    def chunks(
        self, n: int, label: Label | None, seed: int | None
    ) -> Iterator[tuple[Rows, Labels | None]]:
        """What `draw` gives, a few megabytes at a time."""
        check_whole("The number of samples", n, 1)
        if seed is not None:
            check_whole("The seed", seed, 0)
        rng = np.random.default_rng(seed)
        noise_seed = int(rng.integers(2**63))
        labels = self._labels(n, label, rng)
        step = _CHUNK_VALUES // (self.layout.features + self.genome.latent_size) + 1
        for start in range(0, n, step):
            part = None if labels is None else labels[start : start + step]
            yield self.generate(min(step, n - start), part, noise_seed, start), part

    def _labels(self, n: int, label: Label | None, rng: np.random.Generator) -> Labels | None:
        if label is not None:
            return np.full(n, self.form.class_number(label))
        if not self.form.classes:
            return None
        # Systematic sampling: each class is within one row of its share.
        bounds = np.cumsum(self.form.class_counts) / sum(self.form.class_counts)
        return rng.permutation(bounds[:-1].searchsorted((np.arange(n) + rng.random()) / n, "right"))

    def generate(self, n: int, labels: Labels | None, noise_seed: int, skip: int = 0) -> Rows:
        """Flat rows for given class numbers."""
        noise = draw_noise(self.genome.latent, self.genome.latent_size, n, noise_seed, skip)
        inputs = with_labels(noise, labels, self.layout.classes)
        network = CompiledNetwork(self.stages, self.layout.classes)
        return self.encoder.decode(network(self.weights, inputs))

    def to_torch(self) -> TorchModel:
        """The generator as a module from noise, and any class numbers, to the data's own units."""
        from autogan.engines.exported import TorchModel

        return TorchModel(self)

    def save(self, path: files.StrPath) -> None:
        encoder = self.encoder
        header = {
            "genome": self.genome.to_dict(),
            "scaling": encoder.scaling,
            "form": asdict(self.form),
        }
        arrays: files.Arrays = {
            "weights": self.weights,
            "knots": encoder.knots,
            "whole": encoder.whole,
        }
        files.write(path, _KIND, _VERSION, header, arrays)

    @classmethod
    def load(cls, path: files.StrPath) -> Model:
        with files.reading(path, _KIND, _VERSION) as (header, arrays):
            form: Any = {
                k: tuple(v) if isinstance(v, list) else v for k, v in header["form"].items()
            }
            encoder = Encoder(header["scaling"], arrays["knots"], arrays["whole"])
            return cls(Genome.from_dict(header["genome"]), arrays["weights"], encoder, Form(**form))
