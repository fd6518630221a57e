import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import merged_and_held_out
from benchmarks.calibration.null_studies import DESIGNS, cross_validate, null_samples, run_studies
from boldproof.inference.permutations import choose_null, relabel
from boldproof.prepare.sampling.samples import RunSamples


def test_null_studies_score_at_chance_and_are_seldom_significant():
    results = [result for name in DESIGNS for result in run_studies(name, 8)[0]]
    p = np.array([result.p_value for result in results])
    # A valid test exceeds this count in under 1% of subsets this small.
    assert np.sum(p <= 0.05) <= stats.binom.ppf(0.99, len(p), 0.05)
    assert np.nanmean(p) == pytest.approx(0.5, abs=0.1)
    assert np.mean([r.mean - r.chance for r in results]) == pytest.approx(0, abs=0.02)


def test_merged_classes_whose_orders_recur_are_seldom_significant():
    studies = (merged_and_held_out.repeated_orders(np.random.default_rng(k)) for k in range(40))
    p = [merged_and_held_out.p_values(study, seed) for seed, study in enumerate(studies)]
    own, simpler = np.sum(np.array(p) <= 0.05, axis=0)
    assert own <= stats.binom.ppf(0.99, 40, 0.05) < simpler


def test_these_studies_are_harsh_enough_to_expose_a_shuffle_of_volumes():
    (samples, _), rng = null_samples(DESIGNS["block"], seed=0), np.random.default_rng(0)
    blocks = relabel(choose_null(samples.runs, True), samples.runs, 199, seed=0)
    volumes = np.array([rng.permutation(row) for row in blocks])
    right, naive = (cross_validate(samples, t, 2, 0).null.std() for t in (blocks, volumes))
    assert right > 1.25 * naive


@pytest.mark.parametrize("n_classes", [0, 2])
def test_one_image_a_subject_finds_an_effect_and_only_an_effect(make_run, n_classes):
    rng, p = np.random.default_rng(0), []
    for effect in [2] + [0] * 20:
        y = np.arange(20.0) % 2 if n_classes else rng.standard_normal(20)
        runs = tuple(make_run([v], str(k), str(k), timed=False) for k, v in enumerate(y))
        X = (rng.standard_normal((20, 30)) + effect * y[:, None]).astype(np.float32)
        targets = relabel(choose_null(runs, n_classes > 0), runs, 99, seed=0)
        p.append(cross_validate(RunSamples(X, X[:, :0], runs), targets, n_classes, 0).p_value)
    assert p[0] <= 0.02
    assert np.mean(p[1:]) == pytest.approx(0.5, abs=0.2)
