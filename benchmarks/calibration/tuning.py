"""Whether ridge fits choose as good a penalty as exact elastic-net paths do.

python -m benchmarks.calibration.tuning
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from boldproof.decoding import ElasticNetClassifier

N_RUNS, N_TEST, BLOCK, N_STUDIES = 8, 1_000, 5, 20
# Samples, features, the share of features with signal, the effect in each, and the loss.
SETTINGS = [
    (400, 100, 0.2, 0.15, "squared"),
    (200, 530, 0.1, 0.15, "squared"),
    (160, 8_000, 0.01, 0.25, "squared"),
    (160, 8_000, 0.2, 0.05, "squared"),
    (200, 530, 0.1, 0.15, "logistic"),
]
RULES = {
    "ridge fits": {},
    "exact paths": {"exact_tuning": True},
    "least loss": {"criterion": "loss"},
}


def study(n, p, share, effect, seed):
    """Blocks of two classes in smooth, autocorrelated noise with five shared networks."""
    rng, total = np.random.default_rng(seed), n + N_TEST
    X = gaussian_filter1d(rng.standard_normal((total, p), np.float32), 1, axis=1)
    X += 0.1 * rng.standard_normal((total, 5), "f4") @ rng.standard_normal((5, p), "f4")
    for volume in range(1, total):
        X[volume] += 0.4 * X[volume - 1]
    y = np.arange(total) // BLOCK % 2
    X[:, : round(share * p)] += effect * X.std() * (2 * y[:, None] - 1)
    return X, y


def accuracies(n, p, share, effect, loss, n_studies):
    """Studies × rules: the accuracy on fresh samples."""
    groups, found = np.arange(n) * N_RUNS // n, []
    for seed in range(n_studies):
        X, y = study(n, p, share, effect, seed)
        models = (ElasticNetClassifier(loss=loss, **rule) for rule in RULES.values())
        found.append([model.fit(X[:n], y[:n], groups).score(X[n:], y[n:]) for model in models])
    return np.array(found)


if __name__ == "__main__":
    print(
        "| Samples × features | With signal | Loss |", " | ".join(RULES), "| SE of the first gap |"
    )
    for n, p, share, effect, loss in SETTINGS:
        found = accuracies(n, p, share, effect, loss, N_STUDIES)
        means = " | ".join(f"{mean:.3f}" for mean in found.mean(axis=0))
        error = (found[:, 0] - found[:, 1]).std(ddof=1) / N_STUDIES**0.5
        print(f"| {n} × {p:,} | {share:.0%} | {loss} | {means} | {error:.3f} |", flush=True)
