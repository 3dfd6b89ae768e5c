"""The image problems of the corpus, at 14 × 14. Neither MNIST nor Fashion-MNIST is among them."""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn import datasets

from neuroevo.data import Dataset

SIDE = 14


def resized(images: np.ndarray, side: int = SIDE) -> np.ndarray:
    return np.stack([Image.fromarray(image).resize((side, side)) for image in images])


def image_problems(data: Path) -> list[Dataset]:
    """`data` holds `images/cifar10.npz` and `oversampling/kmnist12_1000_0.1.npz`."""
    digits = datasets.load_digits()
    cifar = np.load(data / "images" / "cifar10.npz")["X"]
    kmnist = np.load(data / "oversampling" / "kmnist12_1000_0.1.npz")["X"]
    small = resized((15 * digits.images).astype(np.uint8))
    arrays = {
        "digits14": (small, digits.target),
        "kmnist14": (resized(np.vstack([np.rot90(kmnist, k, (1, 2)) for k in range(4)])), None),
        "cifar14": (resized(np.vstack([cifar, cifar[:, :, ::-1]])), None),
    }
    return [Dataset.of(name, *pair) for name, pair in arrays.items()]
