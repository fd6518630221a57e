import threading
from contextlib import ExitStack

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from boldproof import SearchLight
from boldproof.decoding import ElasticNetClassifier
from boldproof.inference.scoring import imported_metrics
from boldproof.threads import map_on_threads, one_blas_thread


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


def test_limits_that_overlap_hold_until_the_last_ends():
    with threadpool_limits(2), ExitStack() as first, ExitStack() as second:
        first.enter_context(one_blas_thread())
        second.enter_context(one_blas_thread())
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}


def test_an_interrupt_drops_the_waiting_items_and_lifts_the_limit(monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 1)
    started, is_ending, join = [], threading.Event(), threading.Thread.join

    def work(item):
        started.append(item)
        is_ending.wait()

    def items():
        yield from range(5)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "join", lambda self: (is_ending.set(), join(self)))
    with threadpool_limits(2):
        with pytest.raises(KeyboardInterrupt):
            map_on_threads(work, items())
        assert blas_threads() == {2}
    assert started in ([], [0])
