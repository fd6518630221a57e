"""How much noise can KMeans take before it no longer finds the ten digits?"""

import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from boldproof import sweep
from boldproof.injection import Array, Clip, GaussianNoise, Series
from boldproof.plots.sweep import plot_scores
from boldproof.plots.sweep_samples import explore
from boldproof.sweeping import print_results

digits = load_digits()
table = sweep(
    (digits.images, digits.target),
    Series(Array(GaussianNoise(std="std"), Clip(0, 16))),
    {"std": [0, 3, 6, 9, 15]},
    {"KMeans": KMeans(n_clusters=10, n_init=3)},
    draws=3,
    keep_data=True,
)

print_results(table)
scores = plot_scores(table)
view = explore(table)  # Click a point to see its digit.
plt.show()
