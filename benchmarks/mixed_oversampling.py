"""`GANOverSampler` beside SMOTE-NC and random oversampling, on tables with categories.

Five-fold cross-validation, with duplicate rows in one fold. Classes of under 10 rows are left out.
SMOTE-NC takes no missing number, so every method is given the training fold's medians and flags.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
import pandas
from imblearn.over_sampling import SMOTENC, RandomOverSampler
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from autogan import GANOverSampler
from benchmarks.common import on_all_cores, table
from neuroevo.data import open_data

SAMPLERS = {
    "none": lambda seed: RandomOverSampler(sampling_strategy={}),
    "random oversampling": lambda seed: RandomOverSampler(random_state=seed),
    "SMOTE-NC": lambda seed: SMOTENC("auto", random_state=seed),
    "GANOverSampler": lambda seed: GANOverSampler(random_state=seed),
}
CLASSIFIERS = {
    "logistic regression": lambda: LogisticRegression(max_iter=500),
    "boosted trees": lambda: HistGradientBoostingClassifier(early_stopping=False),
}


def load(spec: str) -> tuple[pandas.DataFrame, np.ndarray]:
    path, _, target = spec.rpartition(":")
    data = open_data(Path(path), target=target)
    kept = np.bincount(data.labels)[data.labels] >= 10
    frame = pandas.DataFrame(data.rows[kept]).rename(columns=str)
    flags = frame.isna().loc[:, frame.isna().any()].add_suffix(" is missing").astype("category")
    for name in frame.columns[list(data.form.categorical)]:
        frame[name] = frame[name].fillna(-1).astype(int).astype("category")
    return frame.join(flags), data.labels[kept]


def cross_validate(spec: str, name: str, repeat: int) -> list[float]:
    """Each classifier's mean F1 over the classes but the largest, and the CPU seconds a fold."""
    X, y = load(spec)
    twins = X.groupby(list(X), dropna=False, observed=True).ngroup()
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=repeat).split(X, y, twins)
    predicted, seconds = np.zeros((len(CLASSIFIERS), len(y)), int), []
    for seed, (fitted, tested) in enumerate(folds, 5 * repeat):
        filled, began = X.fillna(X.iloc[fitted].median(numeric_only=True)), time.process_time()
        rows, labels = SAMPLERS[name](seed).fit_resample(filled.iloc[fitted], y[fitted])
        seconds.append(time.process_time() - began)
        encoder = make_column_transformer(
            (
                OneHotEncoder(handle_unknown="ignore", sparse_output=False),
                make_column_selector(dtype_include="category"),
            ),
            remainder=StandardScaler(),
        ).fit(filled.iloc[fitted])
        for own, classifier in zip(predicted, CLASSIFIERS.values(), strict=True):
            model = classifier().fit(encoder.transform(rows), labels)
            own[tested] = model.predict(encoder.transform(filled.iloc[tested]))
    rare = np.setdiff1d(y, np.bincount(y).argmax())
    return [
        *(f1_score(y, own, labels=rare, average="macro") for own in predicted),
        np.median(seconds),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="FILE:TARGET")
    parser.add_argument("--samplers", nargs="+", choices=SAMPLERS, default=list(SAMPLERS))
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    cases = list(itertools.product(args.tables, args.samplers))
    results = on_all_cores(cross_validate, ((*c, r) for c in cases for r in range(args.repeats)))
    means = np.reshape(results, (len(cases), args.repeats, -1)).mean(1)
    table(
        ["Table", "Sampler", *(f"F1, {name}" for name in CLASSIFIERS), "Seconds"],
        (
            [Path(spec).stem, name, *(f"{value:.3f}" for value in own)]
            for (spec, name), own in zip(cases, means, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
