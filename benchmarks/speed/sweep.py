"""`sweep` against the NumPy and scikit-learn loop that it replaces.

The loop draws single-precision noise once per condition, and fits once per fold where only the
test data is corrupted. It is timed in one process and in joblib's, and given the better time.
Both sides start without worker processes, as a user's script does.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import joblib
import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Row, timed
from boldproof import sweep
from boldproof.injection import Array, GaussianNoise, Series
from boldproof.types import Floats, Ints

LEVELS = (0, 0.5, 1, 2)
DRAWS = 2
FOLDS = 5
METRICS = {"balanced_accuracy": balanced_accuracy_score, "accuracy": accuracy_score}


@dataclass(frozen=True)
class Task:
    """Each method gives levels × models: mean balanced accuracy over draws and folds."""

    X: Floats
    y: Ints
    models: dict
    applies_to: str = "both"

    def sweep(self) -> Floats:
        table = sweep(
            (self.X, self.y),
            Series(Array(GaussianNoise(std="std"))),
            {"std": LEVELS},
            self.models,
            cv=FOLDS,
            applies_to=self.applies_to,
            draws=DRAWS,
            progress=False,
        )
        return table.pivot_table("balanced_accuracy", "std", "model")[list(self.models)].to_numpy()

    def loop(self, n_jobs: int) -> Floats:
        parallel = joblib.Parallel(n_jobs)
        folds = list(StratifiedKFold(FOLDS).split(self.X, self.y))
        fitted = None
        if self.applies_to == "test":
            fitted = parallel(joblib.delayed(self._fit)(self.X, train) for train, _ in folds)
        scores = parallel(
            joblib.delayed(self._condition)(level, draw, folds, fitted)
            for level in LEVELS
            for draw in range(DRAWS)
        )
        shape = (len(LEVELS), DRAWS * FOLDS, len(self.models), len(METRICS))
        return np.reshape(scores, shape)[..., 0].mean(axis=1)

    def _fit(self, X: Floats, train: Ints) -> list:
        X, y = X[train], self.y[train]
        return [clone(model).fit(X, y) for model in self.models.values()]

    def _condition(self, level: float, draw: int, folds: list, fitted: list | None) -> list:
        noisy = np.random.default_rng(draw).standard_normal(self.X.shape, np.float32)
        noisy *= level
        noisy += self.X
        scores = []
        for fold, (train, test) in enumerate(folds):
            X, y = noisy[test], self.y[test]
            for model in fitted[fold] if fitted else self._fit(noisy, train):
                predicted = model.predict(X)
                scores.append([metric(y, predicted) for metric in METRICS.values()])
        return scores


def cold(work):
    get_reusable_executor().shutdown(wait=True)
    return timed(work, repeats=1)


def compare(task: Task) -> Row:
    alone, expected = cold(lambda: task.loop(1))
    ours, scores = cold(task.sweep)
    # Starting workers takes longer than this.
    theirs = min(alone, cold(lambda: task.loop(-1))[0]) if alone > 1 else alone
    clean, *noisy = np.abs(scores - expected).max(axis=1)
    fits = len(LEVELS) * DRAWS * FOLDS * len(task.models)
    side = "test data" if task.applies_to == "test" else "all data"
    return Row(
        f"`sweep` of {len(task.X):,} × {task.X.shape[1]:,}, {fits} scores, noise in {side}",
        "a NumPy and scikit-learn loop",
        ours,
        theirs,
        f"balanced accuracy differs by {clean:.0e} without noise, and by up to {max(noisy):.3f} "
        "with each side's own",
    )


def rows(quick: bool) -> Iterator[Row]:
    X, y = load_breast_cancer(return_X_y=True)
    models = {"logistic": LogisticRegression(), "tree": DecisionTreeClassifier(random_state=0)}
    yield compare(Task(scale(X).astype(np.float32), y, models))

    shape = (4_000, 300) if quick else (12_000, 600)
    X, y = make_classification(*shape, n_informative=30, n_classes=4, random_state=0)
    models = {"ridge": RidgeClassifier(), "bayes": GaussianNB()}
    for applies_to in ("both", "test"):
        yield compare(Task(X.astype(np.float32), y, models, applies_to))
