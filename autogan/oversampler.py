"""A GAN as an imbalanced-learn sampler."""

import math
from typing import Any, ClassVar

import numpy as np
import pandas
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_target_type
from scipy import sparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from autogan.balancing import Balancer
from autogan.form import Form, flattened, shaped
from autogan.oracles import OracleSource
from autogan.presets import read_genome
from autogan.stopping import Schedule
from autogan.tables.dummies import Dummies
from autogan.tables.inference import as_numbers, infer_kind, plain
from autogan.trainer import train


def _is_sparse(dtype: Any) -> bool:
    return isinstance(dtype, pandas.SparseDtype)


class GANOverSampler(BaseOverSampler):
    """Adds rows from a conditional GAN that trains until its `oracle` stops improving.

    `genome` is a preset's name, a `Genome`, its JSON, or a search's `Run`. `auto` is `tables` for
    mixed columns, and otherwise `oversampler`. `scaling` is `quantile`, `minmax` or `symmetric`.
    With `refine`, half the rows take their class's real margins, and rows that a forest takes for
    another class are drawn again.
    `shape` makes each row an image, as convolutions and the Inception oracles need.

    After `fit_resample`, `model_` is the GAN, whose classes are positions in `classes_`, and
    `curve_`, `best_iteration_`, `n_iter_`, `oracle_seconds_` and `stop_reason_` tell its training.
    None of these is set if no row was needed.
    """

    _parameter_constraints: ClassVar = {
        **BaseOverSampler._parameter_constraints,
        **dict.fromkeys(("genome", "oracle", "unit", "patience", "iterations"), "no_validation"),
        "scaling": [str],
        "refine": ["boolean"],
        "shape": [tuple, None],
    }

    def __init__(
        self,
        *,
        sampling_strategy: Any = "auto",
        random_state: Any = None,
        genome: Any = "auto",
        oracle: OracleSource = "auto",
        unit: int = 100,
        patience: int | None = 10,
        iterations: int = 2000,
        scaling: str = "quantile",
        refine: bool = True,
        shape: tuple[int, ...] | None = None,
    ) -> None:
        super().__init__(sampling_strategy=sampling_strategy)
        self.random_state, self.genome, self.oracle = random_state, genome, oracle
        self.unit, self.patience, self.iterations = unit, patience, iterations
        self.scaling, self.refine, self.shape = scaling, refine, shape

    def fit_resample(self, X: Any, y: Any, **params: Any) -> tuple[Any, Any]:
        """The original rows, untouched and in order, and then the new ones."""
        if not isinstance(X, pandas.DataFrame) or X.dtypes.map(_is_sparse).all():
            return super().fit_resample(X, y, **params)
        if not X.columns.is_unique:
            raise ValueError(
                f"Two columns are called {X.columns[X.columns.duplicated()][0]!r}. Rename one."
            )
        table: Any = dict(X.items())
        kinds = {
            name: infer_kind(name, plain(own), identifiers=False) for name, own in table.items()
        }
        columns, rows = as_numbers(table, kinds)
        form = Form(rows.shape[1:], "float64", columns)
        numeric = all(dtype.kind in "biuf" for dtype in X.dtypes)
        categorical = None if numeric else form.categorical
        rows, labels = super().fit_resample(rows, y, categorical=categorical, **params)
        validate_data(self, X, skip_check_array=True)
        new = form.frame(rows[len(X) :], None).set_axis(X.columns, axis=1)
        for name, own in table.items():
            if isinstance(own.dtype, pandas.CategoricalDtype):  # Intervals went through as text.
                new[name] = pandas.Categorical.from_codes(new[name].cat.codes, dtype=own.dtype)
        return pandas.concat([X, new], ignore_index=True), labels

    def _check_X_y(self, X: Any, y: Any, accept_sparse: Any = None) -> tuple[Any, Any, bool]:
        y, binarised = check_target_type(y, indicate_one_vs_all=True)
        if isinstance(X, pandas.DataFrame) and not X.dtypes.map(_is_sparse).all():  # From `fit`.
            return validate_data(self, X, skip_check_array=True), y, binarised
        options = {"accept_sparse": ["csr", "csc"], "ensure_all_finite": "allow-nan"}
        return *validate_data(self, X, y, **options), binarised

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_resample(self, X: Any, y: Any, categorical: Any = None) -> tuple[Any, Any]:
        schedule = Schedule(self.unit, self.patience, self.iterations)
        shape = self.shape or X.shape[1:]
        if math.prod(shape) != X.shape[1]:
            raise ValueError(f"Rows of {X.shape[1]} values cannot have the shape {shape}.")
        self.classes_, labels = np.unique(y, return_inverse=True)
        needed = (self.sampling_strategy_.get(value, 0) for value in self.classes_)
        if not (wanted := {label: int(count) for label, count in enumerate(needed) if count}):
            return X.copy(), y.copy()

        seeded = self.random_state is not None
        seed = check_random_state(self.random_state).randint(2**31) if seeded else None
        rng = np.random.default_rng(seed)
        dense = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
        rows = flattened(dense.reshape(len(dense), *shape))
        dummies = None if self.shape else Dummies(rows)
        if dummies and (categorical or len(dummies.groups) < rows.shape[1] or np.isnan(rows).any()):
            kinds, rows = categorical or [False] * rows.shape[1], dummies.fold(rows)
            categorical = tuple(len(own) > 1 or kinds[own[0]] for own in dummies.groups)
        elif np.isnan(rows).any():
            raise ValueError("Images cannot have missing values. Fill them.")
        preset = "oversampler" if categorical is None else "tables"
        genome = read_genome(preset if self.genome == "auto" else self.genome)
        balancer = Balancer(
            rows, labels, self.shape or rows.shape[1:], self.scaling, self.oracle, rng, categorical
        )
        start = balancer.task.start(genome, int(rng.integers(2**63)))
        training = train(genome, balancer.task, schedule, start)
        stopper, weights = training.checkpoint.stopper, training.checkpoint.snapshot
        if weights is None:
            raise ValueError("The GAN diverged before its first score. Lower its learning rates.")
        self.model_, self.curve_ = balancer.model(genome, weights), stopper.curve
        self.best_iteration_, self.n_iter_ = stopper.best_iteration, training.iterations
        self.oracle_seconds_, self.stop_reason_ = training.oracle_seconds, training.stop_reason

        new = np.vstack(
            [balancer.new_rows(self.model_, *item, self.refine) for item in wanted.items()]
        )
        new = dummies.unfold(new) if dummies else shaped(new, shape)
        new = new.reshape(len(new), -1).astype(X.dtype)
        new_labels = np.repeat(self.classes_[list(wanted)], list(wanted.values()))
        if sparse.issparse(X):
            joined = sparse.vstack([X, type(X)(new)], X.format)
        else:
            joined = np.vstack([X, new])
        return joined, np.concatenate([y, new_labels])
