from benchmarks.calibration.tuning import accuracies


def test_ridge_fits_choose_as_good_a_penalty_as_exact_paths():
    quick, exact, _ = accuracies(120, 1_000, 0.05, 0.25, "squared", n_studies=4).mean(axis=0)
    assert quick > exact - 0.01 > 0.6
