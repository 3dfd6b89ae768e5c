"""Genomes by name, and from wherever else a user may hold one."""

import json
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from autogan.genome import Genome, Layer, Network
from autogan.model import MODEL_FILE, Model

_RATE = 2e-4


PRESETS = {
    # Like the winners of our searches on each kind of data.
    "points": Genome(
        latent="mixed",
        batch_size=256,
        annealing=0.5,
        instance_noise=1.0,
        generator=Network(learning_rate=1e-3, layers=(Layer(size=64),) * 3),
        discriminator=Network(updates=3, learning_rate=3e-3, layers=(Layer(size=56),) * 3),
    ),
    "arrays": Genome(
        latent="mixed",
        latent_size=64,
        annealing=0.5,
        instance_noise=1.0,
        generator=Network(updates=2, learning_rate=1.2e-3, layers=(Layer(size=80),)),
        discriminator=Network(updates=2, learning_rate=4e-3, layers=(Layer(size=60),) * 3),
    ),
    "tables": Genome(
        loss="wasserstein",
        latent="mixed",
        latent_size=64,
        averaging=0.2,
        annealing=0.5,
        generator=Network(
            learning_rate=5e-3,
            beta1=0.0,
            beta2=0.99,
            layers=(Layer(size=96, activation="relu", normalisation="batch"),) * 2,
        ),
        discriminator=Network(
            learning_rate=6e-3, beta1=0.0, beta2=0.99, layers=(Layer(size=256, activation="relu"),)
        ),
    ),
    "images": Genome(
        loss="hinge",
        latent_size=64,
        batch_size=32,
        averaging=0.2,
        annealing=0.02,
        translation=1,
        saturation="hardtanh",
        generator=Network(
            learning_rate=2e-3,
            beta2=0.99,
            output_init="dcgan",
            layers=tuple(
                Layer(kind="deconv", size=n, activation="relu", normalisation="batch")
                for n in (64, 32, 16)
            ),
        ),
        discriminator=Network(
            learning_rate=2e-3,
            beta2=0.99,
            output_init="dcgan",
            layers=tuple(Layer(kind="conv", size=n) for n in (16, 32, 64)),
        ),
    ),
    # `arrays`, cut down. It did better for rare classes than the winners of searches for them.
    "oversampler": Genome(
        latent="mixed",
        latent_size=32,
        batch_size=64,
        annealing=0.5,
        instance_noise=1.0,
        generator=Network(learning_rate=2e-3, layers=(Layer(size=80),)),
        discriminator=Network(learning_rate=4e-3, layers=(Layer(size=56),) * 2),
    ),
    # The conditional GANs of Nazari et al. (2023): for tables and grey images, and for CIFAR.
    "paper-cgan": Genome(
        latent_size=100,
        averaging=0.0,
        conditioning="embedding",
        generator=Network(
            learning_rate=_RATE,
            layers=tuple(Layer(size=n, normalisation="batch_after") for n in (256, 512, 1024)),
        ),
        discriminator=Network(
            learning_rate=_RATE, layers=tuple(Layer(size=512, dropout=p) for p in (0.0, 0.4, 0.4))
        ),
    ),
    "paper-cifar": Genome(
        latent_size=100,
        averaging=0.0,
        conditioning="embedding",
        generator=Network(
            learning_rate=_RATE,
            output_kernel=3,
            output_stride=1,
            layers=tuple(Layer(kind="deconv", size=n) for n in (256, 128, 128, 128)),
        ),
        discriminator=Network(
            learning_rate=_RATE,
            layers=tuple(
                Layer(kind="conv", size=n, kernel=3, stride=stride)
                for n, stride in ((64, 1), (128, 2), (128, 2), (256, 2))
            ),
        ),
    ),
}


def read_genome(source: Any, complete: Callable[[Any], Genome] = Genome.from_dict) -> Genome:
    """From a preset's name, JSON or its file, a line of a log, a model, or a run or its folder.

    `complete` reads the JSON, and fills in the genes that it leaves out.
    """
    source = getattr(source, "best", source)
    source = getattr(source, "genome", source)
    if isinstance(source, Genome):
        return source
    if isinstance(source, str) and source in PRESETS:
        return PRESETS[source]
    if isinstance(source, str | PathLike):
        path = Path(source)
        if (path / MODEL_FILE).is_file():
            return Model.load(path / MODEL_FILE).genome
        if not path.is_file():
            names = ", ".join(PRESETS)
            raise ValueError(
                f"Unknown genome '{path}'. Give a JSON file, a run, or one of {names}."
            )
        try:
            source = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not JSON ({error}). Give one genome as JSON.") from error
    return complete(source.get("genome", source) if isinstance(source, Mapping) else source)
