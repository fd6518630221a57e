import threading

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from boldproof import SearchLight
from boldproof.decoding import ElasticNetClassifier
from boldproof.inference.scoring import imported_metrics
from boldproof.threads import map_on_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_steps_have_one_blas_thread_and_the_caller_keeps_its_own(decode, trials, monkeypatch):
    seen, fit = set(), RidgeClassifier.fit

    def noting_fit(self, X, y):
        seen.update(blas_threads())
        return fit(self, X, y)

    monkeypatch.setattr(RidgeClassifier, "fit", noting_fit)
    with threadpool_limits(2):
        model = {"kind": RidgeClassifier(), "permutations": 0}
        decode(trials.X, trials.y, trials.runs, models=[model])
        ElasticNetClassifier().fit(trials.X, trials.y)
        assert (seen, blas_threads()) == ({1}, {2})


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auc"])
def test_a_searchlight_is_the_same_on_any_number_of_threads(trials, monkeypatch, metric):
    found = []
    for count in (1, 4):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", count)
        searchlight = SearchLight(scoring=metric, n_permutations=39, progress=False)
        searchlight.fit(trials.image, trials.y, trials.runs)
        found.append([searchlight.scores_, searchlight.p_values_])
    np.testing.assert_array_equal(*found)


def test_a_failure_on_one_thread_is_raised():
    with pytest.raises(ZeroDivisionError):
        map_on_threads(lambda number: 1 / number, [1, 0, 2])


def test_a_named_scorer_of_scikit_learn_stays_on_the_callers_thread(trials, monkeypatch):
    seen, replay = set(), imported_metrics._replay

    def noting_replay(*arguments):
        seen.add(threading.current_thread())
        return replay(*arguments)

    monkeypatch.setattr(imported_metrics, "_replay", noting_replay)
    searchlight = SearchLight(scoring="f1", n_permutations=0, progress=False)
    searchlight.fit(trials.image.slicer[:3, :3, :2], trials.y, trials.runs)
    assert seen == {threading.current_thread()}
