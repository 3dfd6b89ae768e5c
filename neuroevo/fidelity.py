"""How like a real table some rows are, by the usual measures for synthetic data."""

import numpy as np
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from autogan import Reference
from autogan.batches import Labels
from autogan.encoding import Rows
from autogan.oracles.base import spaced
from autogan.oracles.tables import Nearness, Pairs

_MOST_COLUMNS, _TREE_LEVELS, _LEAST_TESTED = 200, 255, 10
_QUICK = {"max_iter": 30, "learning_rate": 0.3}


def _column_error(real: Rows, made: Rows, categorical: bool) -> float:
    """Total variation for categories. For numbers, Kolmogorov-Smirnov with missing values last."""
    real, made = (np.nan_to_num(column, nan=np.inf) for column in (real, made))
    levels = np.union1d(real, made)
    a, b = (
        np.bincount(levels.searchsorted(c), minlength=len(levels)) / len(c) for c in (real, made)
    )
    return float(np.abs(a - b).sum() / 2 if categorical else np.abs((a - b).cumsum()).max())


class Fidelity:
    """Against the held-out rows of a reference that has training rows too.

    If `quick`, the boosted trees take fewer and longer steps than scikit-learn's defaults.
    """

    def __init__(self, reference: Reference, quick: bool = False) -> None:
        self._reference, self._settings = reference, _QUICK if quick else {}
        self._pairs, self._nearness = reference.once(Pairs), reference.once(Nearness)
        self._columns = spaced(reference.rows.shape[1], _MOST_COLUMNS)

    def _trees(self, rows: Rows) -> tuple[HistGradientBoostingClassifier, Labels]:
        """A classifier, and the columns of `rows` that it can use."""
        columns = np.arange(rows.shape[1])[self._columns]
        columns = columns[(~np.isnan(rows[:, columns])).sum(0) > _LEAST_TESTED]
        is_category = np.array([*(self._reference.categorical or ()), True])[columns]
        few = np.nanmax(rows[:, columns], axis=0) < _TREE_LEVELS
        trees = HistGradientBoostingClassifier(
            **self._settings,
            categorical_features=is_category & few,
            early_stopping=False,
            random_state=0,
        )
        return trees, columns

    def _detection(self, real: Rows, made: Rows) -> float:
        rows, is_made = np.vstack([real, made]), np.repeat([0, 1], [len(real), len(made)])
        trees, columns = self._trees(rows)
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        votes = cross_val_predict(
            trees, rows[:, columns], is_made, cv=folds, method="predict_proba"
        )
        return float(roc_auc_score(is_made, votes[:, 1]))

    def _utility(self, rows: Rows, labels: Labels) -> float:
        """The mean AUC of each class against the rest, but for those too rare to test."""
        (trees, columns), real = self._trees(rows), self._reference
        trees.set_params(l2_regularization=1.0)  # Otherwise they diverge on rare classes.
        votes = trees.fit(rows[:, columns], labels).predict_proba(real.rows[:, columns])
        truths = (real.labels == label for label in trees.classes_)
        pairs = zip(truths, votes.T, strict=False)
        areas = [roc_auc_score(truth, own) for truth, own in pairs if 2 < truth.sum() < len(truth)]
        return float(np.mean(areas or 0.5))

    def errors(self, rows: Rows, labels: Labels | None) -> dict[str, float]:
        real = self._reference
        kinds = zip(real.rows.T, rows.T, real.categorical or (), strict=True)
        gaps = np.abs(self._pairs(rows, labels) - self._pairs(real.rows, real.labels))
        return {
            "column error": float(np.mean([_column_error(*column) for column in kinds])),
            "pair error": self._pairs.mean(gaps) / 2,
        }

    def __call__(self, rows: Rows, labels: Labels | None) -> dict[str, float]:
        """`rows` should be as many as the training rows, in random order."""
        real, few, figures = self._reference, len(self._reference.rows), self.errors(rows, labels)
        if few >= 2 * _LEAST_TESTED:
            pairs = ((real.rows, real.labels), (rows, labels))
            both = (x[:few] if y is None else np.column_stack([x, y])[:few] for x, y in pairs)
            figures["detection AUC"] = self._detection(*both)
            if labels is not None:
                figures["utility AUC"] = self._utility(rows, labels)
        made = self._nearness(rows[:few], None if labels is None else labels[:few])
        held_out = self._nearness(real.rows, real.labels)
        nearer = stats.mannwhitneyu(held_out, made).statistic / (len(made) * len(held_out))
        return figures | {"nearness to training": float(nearer)}
