import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr, softmax
from sklearn import metrics

from boldproof.errors import InputError
from boldproof.inference.scoring.evaluation import check_metrics, evaluate, p_value
from boldproof.inference.scoring.held_out import HeldOut


def make_folds(n_classes, folds=4, samples=30, labellings=5):
    rng, made = np.random.default_rng(0), []
    for k in range(folds):
        shape = (labellings, samples)
        if n_classes:
            y = rng.permuted(np.broadcast_to(np.arange(samples) % 7 % n_classes, shape), axis=1)
            decisions = (np.eye(n_classes)[y] + rng.standard_normal((*shape, n_classes))).round(1)
            guess, chances = decisions.argmax(axis=2), softmax(decisions, axis=2)
            decisions = np.diff(decisions) if n_classes == 2 else decisions
        else:
            y = rng.standard_normal(shape)
            guess, chances = y / 2 + rng.standard_normal(shape) / 2, None
            decisions = guess[..., None]
        made.append(HeldOut(0, k, y, guess, decisions, chances, np.full(samples, k)))
    return made


def fold(index, targets, predictions, repeat=0):
    predictions = np.array([predictions], float)
    units = np.full(len(targets), index)
    return HeldOut(
        repeat, index, np.array([targets]), predictions, predictions[..., None], None, units
    )


def one_against_rest(y, guess, decisions, chances):
    return metrics.roc_auc_score(np.eye(3)[y], decisions)


@pytest.mark.parametrize(
    ("name", "n_classes", "reference"),
    [
        ("accuracy", 3, lambda y, g, d, p: metrics.accuracy_score(y, g)),
        ("balanced_accuracy", 3, lambda y, g, d, p: metrics.balanced_accuracy_score(y, g)),
        ("auc", 2, lambda y, g, d, p: metrics.roc_auc_score(y, d[:, 0])),
        ("auc", 3, one_against_rest),
        ("r", 0, lambda y, g, d, p: stats.pearsonr(y, g).statistic),
        ("r2", 0, lambda y, g, d, p: metrics.r2_score(y, g)),
        ("mse", 0, lambda y, g, d, p: metrics.mean_squared_error(y, g)),
        ("f1_macro", 3, lambda y, g, d, p: metrics.f1_score(y, g, average="macro")),
        ("f1", 2, lambda y, g, d, p: metrics.f1_score(y, g, pos_label=0)),
        ("precision", 2, lambda y, g, d, p: metrics.precision_score(y, g, pos_label=0)),
        (
            "average_precision",
            2,
            lambda y, g, d, p: metrics.average_precision_score(y == 0, -d[:, 0]),
        ),
        ("neg_log_loss", 2, lambda y, g, d, p: -metrics.log_loss(y, p)),
        ("roc_auc", 2, lambda y, g, d, p: metrics.roc_auc_score(y, d[:, 0])),
        ("neg_log_loss", 3, lambda y, g, d, p: -metrics.log_loss(y, p)),
        ("sklearn.metrics.roc_auc_score", 2, lambda y, g, d, p: metrics.roc_auc_score(y, d[:, 0])),
        ("sklearn.metrics.log_loss", 3, lambda y, g, d, p: metrics.log_loss(y, p)),
        (
            "sklearn.metrics.d2_log_loss_score",
            2,
            lambda y, g, d, p: metrics.d2_log_loss_score(y, p),
        ),
        (
            "sklearn.metrics.d2_log_loss_score",
            3,
            lambda y, g, d, p: metrics.d2_log_loss_score(y, p),
        ),
        ("sklearn.metrics.hinge_loss", 2, lambda y, g, d, p: metrics.hinge_loss(y, d[:, 0])),
        (
            "sklearn.metrics.brier_score_loss",
            2,
            lambda y, g, d, p: metrics.brier_score_loss(y, p[:, 1]),
        ),
        ("sklearn.metrics.max_error", 0, lambda y, g, d, p: metrics.max_error(y, g)),
    ],
)
def test_scores_match_scikit_learn(name, n_classes, reference):
    folds = make_folds(n_classes)
    expected = np.array(
        [
            [
                reference(f.targets[k], f.predictions[k], f.decisions[k], chances)
                for k, chances in enumerate(f.probabilities if n_classes else [None] * 5)
            ]
            for f in folds
        ]
    )
    result = evaluate(name, folds, n_classes)
    assert result.per_fold == pytest.approx(expected[:, 0])
    assert [result.mean, *result.null] == pytest.approx(expected.mean(axis=0))
    assert result.greater_is_better == (not re.fullmatch(r"mse|sklearn.*_(error|loss)", name))
    assert result.ci_low < result.mean < result.ci_high


def test_a_users_scorer_is_called_with_a_stand_in_model(tmp_path, monkeypatch):
    code = "def hits(model, X, y):\n    return (model.predict(X) == y).sum()\n"
    (tmp_path / "own_scorers.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    folds = make_folds(2)
    hits = evaluate("own_scorers.hits", folds, 2).mean
    assert hits == pytest.approx(30 * evaluate("accuracy", folds, 2).mean)


def test_the_scores_of_a_continuous_target_are_its_predictions(tmp_path, monkeypatch):
    code = "def own_error(y_true, y_score):\n    return ((y_true - y_score) ** 2).mean()\n"
    (tmp_path / "own_functions.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    folds = [replace(fold, decisions=fold.decisions - 1) for fold in make_folds(0)]
    expected = [metrics.mean_squared_error(f.targets[0], f.predictions[0]) for f in folds]
    assert evaluate("own_functions.own_error", folds, 0).per_fold == pytest.approx(expected)


def test_p_counts_ties_and_unknown_nulls_against_the_result():
    assert p_value(0.3, np.array([0.1 + 0.2, 0.3 - 1e-9, np.nan, 0.2])) == 4 / 5
    assert p_value(1.0, np.array([2.0, 3.0, 0.5]), greater_is_better=False) == 2 / 4
    assert np.isnan(p_value(0.3, np.array([])))


def test_folds_with_one_class_are_scored_together():
    folds = [fold(0, [0, 0, 0], [0, 0, 1]), fold(1, [1], [1]), fold(2, [0, 1], [0, 0])]
    result = evaluate("balanced_accuracy", folds, 2)
    assert result.is_pooled
    assert result.mean == pytest.approx((3 / 4 + 1 / 2) / 2)


def test_folds_of_one_sample_are_scored_together_in_each_repeat():
    y, *guesses = np.random.default_rng(0).standard_normal((3, 12))
    folds = [fold(k, [y[k]], [g[k]], repeat) for repeat, g in enumerate(guesses) for k in range(12)]
    expected = np.mean([np.corrcoef(y, guess)[0, 1] for guess in guesses])
    assert evaluate("r", folds, 0).mean == pytest.approx(expected)
    # Predicting the others' mean, as leave-one-out does with no information.
    assert evaluate("r2", folds, 0).chance == pytest.approx(1 - (12 / 11) ** 2)
    assert evaluate("mse", folds, 0).chance == pytest.approx(y.var() * (12 / 11) ** 2)


def test_a_relabelling_that_needs_pooling_leaves_the_real_score_alone():
    folds = make_folds(2)
    before = evaluate("balanced_accuracy", folds, 2)
    folds[0].targets[1] = 0
    after = evaluate("balanced_accuracy", folds, 2)
    assert after.mean == before.mean
    assert np.isfinite(after.null).all()


def test_chance_for_accuracy_is_the_commonest_class():
    folds = [fold(k, [0, 1, 1, 1], [0, 0, 1, 1]) for k in range(3)]
    assert evaluate("accuracy", folds, 2).chance == 0.75
    assert evaluate("balanced_accuracy", folds, 2).chance == 0.5


@pytest.mark.parametrize(
    ("name", "expected"),
    [("precision", 0.25), ("recall", 0.5), ("f1", 1 / 3), ("f1_macro", 7 / 15), ("roc_auc", 0.5)],
)
def test_chance_for_a_scorer_is_what_unrelated_predictions_get(name, expected):
    folds = [fold(k, [0, 1, 1, 1] * 25, [0, 0, 1, 1] * 25) for k in range(4)]
    assert evaluate(name, folds, 2).chance == pytest.approx(expected, abs=0.015)


def test_a_constant_prediction_has_no_correlation():
    assert evaluate("r", [fold(0, np.arange(9.0), np.full(9, 0.1))], 0).mean == 0


def test_a_single_run_has_no_interval():
    folds = [replace(f, units=np.zeros(30)) for f in make_folds(2)]
    assert np.isnan(evaluate("accuracy", folds, 2).ci_low)


def test_a_perfect_score_still_has_an_interval():
    result = evaluate("accuracy", [fold(k, [0, 1] * 5, [0, 1] * 5) for k in range(6)], 2)
    assert 0.8 < result.ci_low < 0.95
    assert result.ci_high == pytest.approx(1)


def test_the_interval_of_a_mean_over_runs_is_students():
    result = evaluate("neg_mean_absolute_error", make_folds(0), 0)
    expected = stats.ttest_1samp(result.per_fold, 0).confidence_interval()
    assert (result.ci_low, result.ci_high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("runs", "separation"), [(3, 0.5), (4, 1.5), (8, 1.5)])
def test_intervals_cover_the_true_accuracy_with_few_runs(runs, separation):
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        noise = 0.3 * rng.standard_normal((runs, 1)) + rng.standard_normal((runs, 40))
        folds = [fold(k, np.ones(40, int), noise[k] < separation) for k in range(runs)]
        result = evaluate("accuracy", folds, 2)
        covered.append(result.ci_low <= ndtr(separation / np.hypot(1, 0.3)) <= result.ci_high)
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize(
    ("name", "n_classes", "message"),
    [
        ("acuracy", 2, "Did you mean 'accuracy'"),
        ("r", 2, "does not score classes"),
        ("auc", 0, "Use r, r2, mse"),
        ("f1", 3, "cannot score this model on 3 classes"),
        ("f1_macro", 0, "continuous"),
        ("math.pi", 2, "not a scorer"),
    ],
)
def test_unsuitable_metrics_are_refused(name, n_classes, message):
    with pytest.raises(InputError, match=message):
        check_metrics([name], n_classes)


def test_nan_predictions_never_score_as_chance():
    with pytest.raises(InputError, match="NaN"):
        evaluate("accuracy", [fold(0, [0, 1], [0, np.nan])], 2)


def test_jobs_do_not_pay_for_slow_imports():
    code = (
        "import sys; import boldproof.inference.folds, boldproof.inference.permutations;"
        "import boldproof.inference.scoring.evaluation;"
        "from boldproof.inference.segmentation import Segmentation, fewest_nulls, find_clusters;"
        "print({'numba', 'pandas', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
