"""Predict the next value by a weighted average of the earlier ones.

The noisier the series, the less weight the latest value deserves.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import lfilter

from boldproof import sweep
from boldproof.injection import Array, GaussianNoise
from boldproof.plots.sweep import plot_best_settings, plot_scores
from boldproof.plots.sweep_samples import plot_predictions
from boldproof.sweeping import Model, print_results


def weighted_average(train, test, weight):
    predicted = lfilter([0, weight], [1, weight - 1], test)
    return {"mse": np.mean((test - predicted) ** 2), "y_true": test, "y_pred": predicted}


table = sweep(
    np.arange(1000),
    Array(GaussianNoise(std="std")),
    {"std": range(0, 21, 2)},
    {"average": Model(weighted_average, {"weight": [0.05, 0.15, 0.3, 0.5, 1.0]})},
)

print_results(table)
scores = plot_scores(table)
best = plot_best_settings(table, "mse", higher_is_better=False)
predictions = plot_predictions(table.query("param_weight == 0.15 and std in (0, 10, 20)"))
plt.show()
