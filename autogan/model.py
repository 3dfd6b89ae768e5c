"""A trained generator that samples in the data's own units, and its file."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

from autogan import files
from autogan.architecture import Layout, Stage, network_stages, parameters
from autogan.batches import Labels, with_labels
from autogan.encoding import Encoder, Rows
from autogan.engines.compiled import CompiledNetwork
from autogan.form import Form
from autogan.genome import Genome
from autogan.noise import draw_noise
from autogan.simd.vector import Floats
from autogan.tables.columns import Label
from autogan.tables.encoding import TableEncoder

if TYPE_CHECKING:
    from autogan.engines.exported import TorchModel

MODEL_FILE = "model.safetensors"  # Its name in a run's folder.
_KIND, _VERSION = "model", 1
MAX_SAMPLES = 10**9
_CHUNK_VALUES = 2**21
_CALIBRATED_ROWS = 20_000


def check_whole(name: str, value: object, least: int) -> None:
    """Raise ValueError unless `value` is a whole number from `least` up."""
    if not isinstance(value, int | np.integer) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    genome: Genome
    weights: Floats
    encoder: Encoder | TableEncoder
    form: Form

    def __post_init__(self) -> None:
        fits = self.weights.shape == (parameters(self.stages),)
        if not fits or math.prod(self.form.shape) != self.encoder.columns:
            raise ValueError("The weights, the genome and the data's shape do not match.")

    @classmethod
    def of(
        cls, genome: Genome, weights: Floats, encoder: Encoder | TableEncoder, form: Form
    ) -> Model:
        """With a table's margins calibrated for these weights."""
        model = cls(genome, weights, encoder, form)
        if isinstance(encoder, Encoder):
            return model
        count = min(_CALIBRATED_ROWS, 8 * _CHUNK_VALUES // model.layout.features + 1000)
        labels = np.concatenate(list(model._labels(count, None, np.random.default_rng(0))))
        encoded = model._encoded(count, labels if form.classes else None, 0, 0)
        return replace(model, encoder=encoder.calibrated(encoded))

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
        if self.form.columns is None:
            return self.draw(n, label, seed, self.form.array)[0]
        rows, labels = self.draw(n, label, seed)
        return self.form.frame(rows, None if self.form.target_position is None else labels)

    def sample_labelled(
        self, n: int, label: Label | None = None, seed: int | None = None
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """(X, y) as arrays, from a model that was trained with labels."""
        array, labels = self.draw(n, label, seed, self.form.array)
        if labels is None:
            raise ValueError("This model was trained without labels. Use sample.")
        return array, self.form.label_values(labels)

    def draw(
        self,
        n: int,
        label: Label | None,
        seed: int | None,
        convert: Callable[[Rows], NDArray[Any]] = np.asarray,
    ) -> tuple[NDArray[Any], Labels | None]:
        """Flat rows, or what `convert` makes of a few at a time, and their class numbers."""
        parts = ((convert(rows), labels) for rows, labels in self.chunks(n, label, seed))
        rows, labels = zip(*parts, strict=True)
        return np.concatenate(rows), np.concatenate(labels) if self.form.classes else None

    def chunks(
        self, n: int, label: Label | None, seed: int | None
    ) -> Iterator[tuple[Rows, Labels | None]]:
        """What `draw` gives, a few megabytes at a time."""
        check_whole("The number of samples", n, 1)
        if n >= MAX_SAMPLES:
            raise ValueError(f"Ask for fewer than {MAX_SAMPLES:,} samples at a time.")
        if seed is not None:
            check_whole("The seed", seed, 0)
        rng = np.random.default_rng(seed)
        noise_seed = int(rng.integers(2**63))
        start = 0
        for drawn in self._labels(n, label, rng):
            labels = drawn if self.form.classes else None
            yield self.generate(len(drawn), labels, noise_seed, start), labels
            start += len(drawn)

    def _labels(self, n: int, label: Label | None, rng: np.random.Generator) -> Iterator[Labels]:
        """Shuffled chunks. Over all of them, each class is within one row of its share."""
        step = _CHUNK_VALUES // (self.layout.features + self.genome.latent_size) + 1
        shares = np.array(self.form.class_counts or [1], float)
        if label is not None:
            shares = np.eye(len(shares))[self.form.class_number(label)]
        ends = n * np.cumsum([0, *shares]) / shares.sum() + rng.random()
        left = np.diff(ends.astype(int))
        for start in range(0, n, step):
            counts = rng.multivariate_hypergeometric(left, min(step, n - start))
            left -= counts
            yield rng.permutation(np.repeat(np.arange(len(counts)), counts))

    def _encoded(self, n: int, labels: Labels | None, noise_seed: int, skip: int) -> Floats:
        noise = draw_noise(self.genome.latent, self.genome.latent_size, n, noise_seed, skip)
        inputs = with_labels(noise, labels, self.layout.classes)
        return CompiledNetwork(self.stages, self.layout.classes)(self.weights, inputs)

    def generate(self, n: int, labels: Labels | None, noise_seed: int, skip: int = 0) -> Rows:
        """Flat rows of numbers for given class numbers."""
        encoded = self._encoded(n, labels, noise_seed, skip)
        return self.encoder.decode(encoded, labels, noise_seed, skip)

    def to_torch(self) -> TorchModel:
        """The generator as a module from noise, and any class numbers, to the data's own units."""
        from autogan.engines.exported import TorchModel

        return TorchModel(self)

    def save(self, path: files.StrPath) -> None:
        parts = {item.name: getattr(self.encoder, item.name) for item in fields(self.encoder)}
        arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
        encoder = {name: part for name, part in parts.items() if name not in arrays}
        header = {"genome": self.genome.to_dict(), "form": self.form, "encoder": encoder}
        files.write(
            path, _KIND, _VERSION, msgspec.to_builtins(header), {"weights": self.weights, **arrays}
        )

    @classmethod
    def load(cls, path: files.StrPath) -> Model:
        with files.reading(path, _KIND, _VERSION) as (header, arrays):
            stored, knots = header["encoder"], arrays["knots"]
            if "scaling" in stored:
                encoder: Any = Encoder(stored["scaling"], knots, arrays["whole"])
            else:
                kinds = get_type_hints(TableEncoder)
                encoder = TableEncoder(
                    **{n: msgspec.convert(v, kinds[n]) for n, v in stored.items()}, knots=knots
                )
            genome, form = Genome.from_dict(header["genome"]), msgspec.convert(header["form"], Form)
            model = cls(genome, arrays["weights"], encoder, form)
            if not np.isfinite(model.weights).all() or len(form.classes) != len(form.class_counts):
                raise ValueError("its weights or classes are damaged")
            model.form.array(model.draw(2, None, 0)[0])  # Shows whether the parts fit together.
            return model
