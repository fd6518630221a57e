import numpy as np
import pytest
from nilearn.glm.first_level import compute_regressor
from sklearn.linear_model import LinearRegression

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.inference.covariates import choose_terms, sample_regressors
from boldproof.planning.resolving.study import resolve_study

SECONDS = [0.5, 0.9, 0.7, 1.1]


@pytest.fixture
def resolve(bids):
    """Three subjects of two runs. The last has one trial without a response."""
    for subject in (1, 2, 3):
        for run in (1, 2):
            stem, late = f"sub-0{subject}_task-t_run-{run}", subject == 3 and run == 2
            bids.run(stem, response_time=[*SECONDS[:3], np.nan] if late else SECONDS)
            bids.image(f"{stem}_desc-preproc_bold.nii.gz", under="derivatives/p")
            bids.confounds(stem, framewise_displacement=[np.nan, *[subject / 10] * 59])
    people = {"participant_id": ["sub-03", "sub-01", "sub-02"], "age": [30.5, 41, 25]}
    bids.table("participants.tsv", people)

    def resolved(**settings):
        study = {"dataset": {"path": bids.root}, "preprocess": {"confounds": "none"}}
        return resolve_study(parse_study(study | settings)).analyses[0]

    return resolved


def test_covariates_come_from_the_events_the_participants_and_the_motion(resolve):
    analysis = resolve(
        covariates=["response_time", "age", "mean_fd"],
        target={"query": "response_time.notna()"},
        cv={"subjects": "across"},
    )
    for run, age, fd in zip(analysis.runs[::2], [41, 25, 30.5], [0.1, 0.2, 0.3], strict=True):
        assert list(run.roles.covariates) == [
            {"response_time": seconds, "age": age, "mean_fd": pytest.approx(fd)}
            for seconds in SECONDS
        ]


def test_a_trial_without_a_value_is_named_with_the_query_that_leaves_it_out(resolve):
    with pytest.raises(InputError, match=r"1 of the trials of sub-03\S*run-2.*time\.notna\(\)"):
        resolve(covariates=["response_time"])


def test_a_subjects_own_decoder_has_no_use_for_their_age(resolve):
    with pytest.raises(InputError, match="'age' never varies within a subject"):
        resolve(covariates=["age"])


def test_a_query_sees_the_participants(resolve):
    runs = resolve(cv={"train": "age < 35"}).runs
    assert [set(run.roles.sides) for run in runs[::2]] == [{"test"}, {"train"}, {"train"}]


@pytest.mark.parametrize("samples", ["volume", "trial"])
def test_the_neighbours_response_times_are_removed_too(bids, samples):
    """The classes take turns, so slow neighbours would give a fast trial away."""
    rng, is_slow = np.random.default_rng(0), np.arange(24) % 2
    for number in range(4):
        onsets, seconds = 4.1 * np.arange(1, 25), rng.lognormal(0.5 * is_slow, 0.25)
        response, usual = (
            compute_regressor([onsets, own, np.ones(24)], "spm", 2.0 * np.arange(60))[0][:, 0]
            for own in (seconds, np.full(24, seconds.mean()))
        )
        events = {"onset": onsets, "duration": 1, "trial_type": is_slow, "rt": seconds}
        bids.run(f"sub-01_task-t_run-{number}", bids.noise() + 100 * (response - usual), **events)
    study = {
        "dataset": {"path": bids.root},
        "target": {"samples": samples, "classes": [0, 1]},
        "covariates": ["rt"],
    }
    loaded = bids.load(target=study["target"])
    loaded.inventory.runs[:] = resolve_study(parse_study(study)).analyses[0].runs
    parts = [loaded.samples(k) for k in range(4)]
    designs, X = [part.runs[0] for part in parts], np.vstack([part.X for part in parts])
    y = np.concatenate([design.targets(design.values) for design in designs])

    def class_difference(regressors):
        left = X - LinearRegression().fit(regressors, X).predict(regressors)
        return abs(left[y == 1].mean() - left[y == 0].mean())

    (term,) = choose_terms(designs)
    regressors = sample_regressors([term], designs)
    assert class_difference(regressors) < 0.2 * class_difference(regressors[:, : term.width])
