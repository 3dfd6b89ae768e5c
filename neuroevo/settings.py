"""How a space's candidates are trained and bred: its TOML file's `[settings]`."""

from dataclasses import dataclass, replace

from autogan import Schedule
from autogan.encoding import SCALINGS
from autogan.model import check_whole

_NAMES = {
    "scaling": tuple(SCALINGS),
    "selection": ("truncation", "tournament", "nsga2"),
    "pairing": ("best", "species", "random", "all"),
    "prior": ("builtin", "none"),
}
_WHOLE = {"population": 2, "longer": 1, "retrained": 0, "window": 1, "bout": 1}
_SHARES = {"crossover": 1, "repeat": 0.9, "finals_share": 0.9}
MAX_POPULATION = 1000
_BOUT_PATIENCE = 2


@dataclass(frozen=True)
class SpaceSettings:
    """`docs/spaces.md` describes each."""

    scaling: str
    work: float
    unit: int
    patience: int
    growth: float
    rungs: list[int]
    iterations: int
    longer: int
    retrained: int
    scale_up: bool
    finals_share: float
    window: int
    population: int
    selection: str
    crossover: float
    repeat: float
    pairing: str
    bout: int
    inherit: bool
    prior: str

    def __post_init__(self) -> None:
        for name, options in _NAMES.items():
            if (value := getattr(self, name)) not in options:
                raise ValueError(f"Unknown {name} {value!r}. Choose from {', '.join(options)}.")
        for name, least in _WHOLE.items():
            check_whole(name, getattr(self, name), least)
            object.__setattr__(self, name, int(getattr(self, name)))
        if self.population > MAX_POPULATION:
            raise ValueError(f"population must be at most {MAX_POPULATION}, not {self.population}.")
        for name, top in _SHARES.items():
            if not (isinstance(value := getattr(self, name), int | float) and 0 <= value <= top):
                raise ValueError(f"{name} must be a probability from 0 to {top}, not {value!r}.")
        for name in ("inherit", "scale_up"):
            if not isinstance(value := getattr(self, name), bool):
                raise ValueError(f"{name} must be true or false, not {value!r}.")
        unit, rungs = self.schedule.unit, self.rungs
        whole = isinstance(rungs, list) and all(type(r) is int and r > 0 for r in rungs)
        if not whole or rungs != sorted(set(rungs)) or any(rung % unit for rung in rungs):
            raise ValueError(f"rungs must be rising multiples of the unit, {unit}, not {rungs!r}.")

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.unit, self.patience, self.iterations, self.growth, work=self.work)

    @property
    def bout_schedule(self) -> Schedule:
        """For one stretch of a training that goes on from inherited weights."""
        return replace(self.schedule, patience=_BOUT_PATIENCE, iterations=self.bout, growth=0.0)

    @property
    def rung_scores(self) -> list[int]:
        """The rungs as counts of scores, which genomes of any pace share."""
        return [rung // self.unit for rung in self.rungs]
