"""A training in progress, and its file."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from autogan import files
from autogan.genome import ROLES
from autogan.simd.vector import Floats
from autogan.state import GANState, NetworkState
from autogan.stopping import Stopper

_KIND, _VERSION = "checkpoint", 1


@dataclass(frozen=True, slots=True, eq=False)
class Checkpoint:
    """All that a training needs to go on. `snapshot` is G's weights at the best score so far."""

    gan: GANState
    stopper: Stopper
    snapshot: Floats | None = None

    def save(self, path: files.StrPath) -> None:
        gan = self.gan
        header = {
            "seed": gan.seed,
            "iteration": gan.iteration,
            "steps": {role: getattr(gan, role).steps for role in ROLES},
            "stopper": asdict(self.stopper),
        }
        arrays = {role: getattr(gan, role).values for role in ROLES}
        if self.snapshot is not None:
            arrays["snapshot"] = self.snapshot
        files.write(path, _KIND, _VERSION, header, arrays)

    @classmethod
    def load(cls, path: files.StrPath) -> Checkpoint:
        with files.reading(path, _KIND, _VERSION) as (header, arrays):
            g, d = (NetworkState(arrays[role], header["steps"][role]) for role in ROLES)
            curve = tuple(map(tuple, header["stopper"]["curve"]))
            stopper = Stopper(**header["stopper"] | {"curve": curve})
            gan = GANState(g, d, header["seed"], header["iteration"])
            return cls(gan, stopper, arrays.get("snapshot"))
