"""A run, read from its folder. It may be finished, interrupted or still going."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autogan import Model
from autogan.files import StrPath
from neuroevo.assessment import Figures
from neuroevo.jobs import Evaluation, best_of
from neuroevo.space import Space, gene_values
from neuroevo.store import Store
from neuroevo.symptoms import cautions

if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """Each attribute is read when it is first used. `load` again to see a live run's progress."""

    def __init__(self, folder: StrPath) -> None:
        self._store = Store(folder)
        self.path: Path = self._store.folder
        self.settings: dict[str, Any] = self._store.note("settings")

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def source(self) -> Path | None:
        """The file that the data came from, if it did."""
        source = self._store.note("source")
        return source and Path(source)

    @cached_property
    def space(self) -> Space:
        return Space.load(self.settings["space"])

    @cached_property
    def log(self) -> list[Evaluation]:
        """Every individual in order, and then the finalists."""
        return self._store.log()

    @cached_property
    def best(self) -> Evaluation:
        """The evaluation that `model` comes from."""
        if (best := best_of(self.log)) is None:
            raise self._no_model()
        return best

    @cached_property
    def model(self) -> Model:
        if not self._store.model_path.is_file():
            raise self._no_model()
        return Model.load(self._store.model_path)

    def _no_model(self) -> ValueError:
        return ValueError(f"{self.path} has no model yet. Run its search for longer.")

    @cached_property
    def figures(self) -> Figures | None:
        """Test-split figures by name, each for `model`, a rival and `real`, once it ends."""
        figures: Figures | None = self._store.note("figures")
        return figures

    @property
    def warnings(self) -> list[str]:
        """Plain words on collapse or copying, if the test figures show either."""
        return cautions(self.figures) if self.figures else []

    @cached_property
    def name(self) -> str:
        """The data's."""
        return str(self._store.note("name"))

    @cached_property
    def preview(self) -> dict[str, Any]:
        return dict(self._store.note("preview"))

    def _repr_html_(self) -> str | None:
        from neuroevo.reporting.pages import fragment

        return fragment(self) if self._store.model_path.is_file() else None

    def json_lines(self) -> list[str]:
        """The log, a JSON object per line."""
        return self._store.json_lines()

    def to_dataframe(self) -> DataFrame:
        """The log, a row per line, with a further column for each gene."""
        import pandas

        def genes(evaluation: Evaluation) -> dict[str, Any]:
            values = gene_values(evaluation.genome)
            return {gene.variable(layer): value for gene, layer, value in values}

        return pandas.DataFrame([line.to_dict() | genes(line) for line in self.log])

    def summary(self) -> str:
        """What was found, how good it is on the test split, and what to run next."""
        from neuroevo.summary import summarise

        return summarise(self)


def load(folder: StrPath | Run) -> Run:
    """Open the run in a folder."""
    return folder if isinstance(folder, Run) else Run(folder)
