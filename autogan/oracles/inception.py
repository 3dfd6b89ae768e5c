"""InceptionV3 (Szegedy et al., 2016) for inference. torchvision and timm are not needed."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional

from autogan.encoding import Rows
from autogan.files import StrPath
from autogan.oracles.base import Reference
from autogan.simd.vector import Floats

REPOSITORY, FILE = "timm/inception_v3.tv_in1k", "model.safetensors"
_DIGEST = "6fe4b22af888e423"  # Of the pretrained tensors, whatever file holds them.
_LEAST_SIDE = 75
_BATCH_PIXELS = 2**19


def _locate(weights: StrPath | None) -> Path:
    if weights is not None:
        path = Path(weights).expanduser()
        return path / FILE if path.is_dir() else path
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except OSError as error:
        raise OSError(
            f"Cannot download {REPOSITORY} from Hugging Face. Put its {FILE} in a folder and name "
            "that, as in the oracle fid:FOLDER."
        ) from error


class Inception:
    """Takes flat images in the units of the reference, whose own range is mapped to -1..1."""

    def __init__(self, reference: Reference, weights: StrPath | None, side: int) -> None:
        assert reference.image is not None
        self._image, self._side, (rows, _) = reference.image, side, reference.known
        if self._image.channels not in (1, 3):
            raise ValueError(f"Inception takes 1 or 3 channels, not {self._image.channels}.")
        if side < _LEAST_SIDE:
            raise ValueError(f"Inception takes a side of {_LEAST_SIDE} or more, not {side}.")
        self._low, self._range = float(rows.min()), float(rows.max()) - float(rows.min()) or 1.0
        path = _locate(weights)
        try:
            self._read(load(path.read_bytes()))
            self.logits(rows[:1])
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise ValueError(f"{path} is not InceptionV3. Use {FILE} of {REPOSITORY}.") from error

    def _read(self, tensors: dict[str, Tensor]) -> None:
        """Each normalisation is folded into its convolution."""
        digest, self._layers = hashlib.sha256(), {"fc": (tensors["fc.weight"], tensors["fc.bias"])}
        for key in sorted(tensors):
            digest.update(tensors[key].float().numpy().tobytes())
            if key.endswith(".conv.weight"):
                name = key.removesuffix(".conv.weight")
                scale, shift, mean, variance = (
                    tensors[f"{name}.bn.{part}"].float()
                    for part in ("weight", "bias", "running_mean", "running_var")
                )
                scale = scale / (variance + 1e-3).sqrt()
                kernel = tensors[key] * scale[:, None, None, None]
                self._layers[name] = (
                    kernel.contiguous(memory_format=torch.channels_last),
                    shift - mean * scale,
                )
        self._digest = digest.hexdigest()[:16]
        self.is_pretrained = self._digest == _DIGEST

    def __str__(self) -> str:
        name = REPOSITORY if self.is_pretrained else f"InceptionV3 with weights {self._digest}"
        return f"{name} at {self._side} px"

    def _convolve(self, x: Tensor, name: str, stride: int = 1, pad: bool = True) -> Tensor:
        kernel, bias = self._layers[name]
        padding = [side // 2 * (pad and stride == 1) for side in kernel.shape[2:]]
        return functional.conv2d(x, kernel, bias, stride, padding).relu_()

    def _branch(self, block: str, x: Tensor, name: str, length: int = 0, stride: int = 1) -> Tensor:
        """A single convolution, or a numbered run of them with the stride in the last."""
        for step in range(1, length):
            x = self._convolve(x, f"Mixed_{block}.branch{name}_{step}")
        return self._convolve(x, f"Mixed_{block}.branch{name}{f'_{length}' * bool(length)}", stride)

    def _mixed(self, block: str, x: Tensor) -> Tensor:
        branch = partial(self._branch, block)
        if block == "6a":
            parts = [branch(x, "3x3", 0, 2), branch(x, "3x3dbl", 3, 2)]
        elif block == "7a":
            parts = [branch(x, "3x3", 2, 2), branch(x, "7x7x3", 4, 2)]
        elif block[0] == "5":
            parts = [branch(x, "5x5", 2), branch(x, "3x3dbl", 3)]
        elif block[0] == "6":
            parts = [branch(x, "7x7", 3), branch(x, "7x7dbl", 5)]
        else:
            stems = {"3x3_2": branch(x, "3x3", 1), "3x3dbl_3": branch(x, "3x3dbl", 2)}
            parts = [branch(stem, name + fork) for name, stem in stems.items() for fork in "ab"]
        if block[1] == "a":
            return torch.cat([*parts, functional.max_pool2d(x, 3, 2)], 1)
        pooled = branch(functional.avg_pool2d(x, 3, 1, 1), "_pool")
        return torch.cat([branch(x, "1x1"), *parts, pooled], 1)

    def _features(self, rows: Rows) -> Tensor:
        scaled = torch.tensor((rows - self._low) * (2 / self._range) - 1, dtype=torch.float32)
        x = scaled.unflatten(1, self._image).expand(-1, -1, -1, 3).permute(0, 3, 1, 2)
        x = functional.interpolate(x, self._side, mode="bilinear", antialias=True)
        x = self._convolve(x.contiguous(memory_format=torch.channels_last), "Conv2d_1a_3x3", 2)
        x = self._convolve(self._convolve(x, "Conv2d_2a_3x3", pad=False), "Conv2d_2b_3x3")
        x = self._convolve(functional.max_pool2d(x, 3, 2), "Conv2d_3b_1x1")
        x = functional.max_pool2d(self._convolve(x, "Conv2d_4a_3x3", pad=False), 3, 2)
        for block in ("5b", "5c", "5d", "6a", "6b", "6c", "6d", "6e", "7a", "7b", "7c"):
            x = self._mixed(block, x)
        return x.mean((2, 3))

    def __call__(self, rows: Rows) -> Floats:
        """The pooled features."""
        step = _BATCH_PIXELS // self._side**2 + 1
        return np.vstack([self._features(rows[at : at + step]) for at in range(0, len(rows), step)])

    def logits(self, rows: Rows) -> Floats:
        weight, bias = self._layers["fc"]
        return functional.linear(torch.from_numpy(self(rows)), weight.float(), bias.float()).numpy()
