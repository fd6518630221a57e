"""The kinds of map that the viewer offers, each with its colours and what it means."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, ListedColormap

from boldproof.inference.scoring.evaluation import SIGNIFICANCE
from boldproof.inference.segmentation import CLUSTER_ALPHA
from boldproof.prose import quoted
from boldproof.report import colours, wording
from boldproof.report.brains import Brain
from boldproof.report.topics import searchlight
from boldproof.types import AnyArray, Floats

STEPS = 254
"""From the lowest colour to the highest."""
# Each one's name, and what it is. $feature is a voxel, or a feature of an array.
OWN_MAPS = {
    "weights": (
        "Weights",
        "What the linear decoder multiplies each $feature by, averaged over folds. A weight is not "
        "activation: it can be large where a $feature only cancels noise.",
    ),
    "shap": (
        "SHAP",
        "Each $feature’s share in the network’s output, by Shapley values. Like a weight, it shows "
        "what the network uses, which may be a $feature that only cancels noise.",
    ),
    "integrated_gradients": (
        "Integrated gradients",
        "How much each $feature moves the network’s output on the way from a baseline to the "
        "sample. Like a weight, it shows what the network uses, and not where the signal is.",
    ),
}


@dataclass(frozen=True, eq=False)
class Layer:
    kind: str
    """The same in every map that has such a layer."""
    name: str
    about: str
    values: Floats
    shown: AnyArray
    """The voxels that get a colour."""
    palette: Colormap
    limits: tuple[float, float]
    threshold: float | None = None
    """A value to mark on the colour bar."""


def layers_of(brain: Brain, model: str, class_name: str | None) -> Iterator[Layer]:
    """The first is the one to lead with."""
    which: dict[str, Any] = {"model": model, "class_name": class_name}
    labels = brain.labels(**which)
    if brain.findings.searchlight:
        yield from _spheres(brain, model, labels)
    else:
        yield from _patterns(brain, model, class_name, labels)
    if labels is not None and (probability := brain.volume("probseg", **which)) is not None:
        yield _probability(brain, probability, labels)
    if brain.subject == brain.findings.subject:
        yield from _own_maps(brain, which)
        yield from _survival(brain, which, labels)


def _patterns(
    brain: Brain, model: str, class_name: str | None, labels: AnyArray | None
) -> Iterator[Layer]:
    pattern = brain.pattern(model=model, class_name=class_name)
    top = colours.pattern_limit(pattern, labels, brain.greatest)
    positive, negative = brain.findings.meanings(class_name)
    what = (
        f"Each {brain.findings.feature}’s correlation with the decoder’s output. Higher signal "
        f"goes with {positive} where it is orange, and with {negative} where it is blue."
    )
    for kind, name, shown, about in _regions(brain, model, class_name, labels):
        name, about = f"Pattern in {name} (r)", f"{what} {about}"
        yield Layer(kind, name, about, pattern, shown, colours.SIGNED, (-top, top))
    about = f"{what} Nothing is thresholded, so a colour is no evidence; weak values fade."
    yield Layer(
        "pattern", "Whole pattern (r)", about, pattern, brain.mask, colours.FADED, (-top, top)
    )


def _spheres(brain: Brain, model: str, labels: AnyArray | None) -> Iterator[Layer]:
    findings, scores = brain.findings, brain.volume("score", model=model)
    assert scores is not None
    score, metric = findings.score(model, brain.subject), wording.metric_label(findings.metric)
    top = colours.pattern_limit(brain.pattern(model=model), labels, brain.greatest)
    if score.greater_is_better:
        step, limits = 1, (score.chance, min(score.chance + top, max(1, float(scores.max()))))
    else:
        step, limits = -1, (max(score.chance - top, min(0, float(scores.min()))), score.chance)
    what = (
        f"The held-out {wording.metric(findings.metric)} of the sphere around each "
        f"{findings.feature}. The scale starts at chance, and worse scores count as chance."
    )
    solid = ListedColormap(colours.SIGNED(np.linspace(0.55, 1, STEPS + 1)[::step]))
    for kind, name, shown, about in _regions(brain, model, None, labels):
        about = f"{what} {about} {searchlight.meaning(findings)}"
        yield Layer(kind, f"{metric} in {name}", about, scores, shown, solid, limits)
    p = brain.volume("p_corrected", model=model)
    if p is not None and (shown := p <= np.float32(SIGNIFICANCE)).any():
        about = (
            f"{what} Only spheres that are significant on their own are shown: p ≤ "
            f"{SIGNIFICANCE:g}, corrected for all spheres."
        )
        name = f"{metric} in significant spheres"
        yield Layer("significant", name, about, scores, shown, solid, limits)
    about = f"{what} Nothing is thresholded, so a colour is no evidence; weak values fade."
    fading = colours.MARGIN if step > 0 else colours.MARGIN.reversed()
    yield Layer("score", f"{metric} everywhere", about, scores, brain.mask, fading, limits)


def _regions(
    brain: Brain, model: str, class_name: str | None, labels: AnyArray | None
) -> Iterator[tuple[str, str, AnyArray, str]]:
    """The regions that passed the family-wise test and then, if any failed, all of them."""
    if labels is None or not labels.any():
        return
    failing = brain.failing(class_name, model)
    found = f"found at a false discovery rate of {brain.findings.fdr:g}"
    test = f"the family-wise test (p ≤ {CLUSTER_ALPHA:g})"
    if (passing := (labels > 0) & ~failing).any():
        is_tested = np.isfinite(brain.clusters(model, class_name)[0].p_cluster)
        which = f"{found} that passed {test}" if is_tested else found
        yield "regions", "regions", passing, f"Only the regions {which} are shown."
    if failing.any():
        about = f"All regions {found} are shown. Those that failed {test} may be false."
        yield "all_regions", "all regions", labels > 0, about


def _probability(brain: Brain, values: Floats, labels: AnyArray) -> Layer:
    """The colour jumps at the threshold, and rounding moves no voxel across it."""
    fdr, feature = brain.findings.fdr, brain.findings.feature
    low = 0.5 if fdr < 0.5 else 0.0
    steps = np.linspace(low, 1, STEPS + 1)
    first = math.ceil(STEPS * (1 - fdr - low) / (1 - low))
    below = colours.SHARE(np.linspace(0, 0.3, first))
    table = np.r_[below, colours.SHARE(np.linspace(0.8, 1, len(steps) - first))]
    rounded = np.where(labels, values.clip(min=steps[first]), values.clip(max=steps[first - 1]))
    about = (
        f"The estimated share of true {feature}s among all that score at least as high as this "
        f"one; q is their false discovery rate. From {1 - fdr:g}, the mark on the colour bar, a "
        f"{feature} is in a region: green or yellow. From {low:g} up to that it is dark. It is not "
        f"the probability that this one {feature} is active."
    )
    name, palette = "Probability (1 − q)", ListedColormap(table)
    return Layer("probseg", name, about, rounded, values >= low, palette, (low, 1), 1 - fdr)


def _own_maps(brain: Brain, which: dict[str, Any]) -> Iterator[Layer]:
    positive, negative = brain.findings.meanings(which["class_name"])
    for kind, (name, what) in OWN_MAPS.items():
        if (values := brain.volume(kind, **which)) is not None:
            top = float(np.abs(values).max()) or 1
            about = (
                f"{brain.findings.fill_in(what)} Orange counts towards {positive}, and blue "
                f"towards {negative}. This map is not tested."
            )
            yield Layer(kind, name, about, values, brain.mask, colours.FADED, (-top, top))


def _survival(brain: Brain, which: dict[str, Any], labels: AnyArray | None) -> Iterator[Layer]:
    if labels is None or not labels.any():
        return
    for name in (scenario.name for scenario in brain.findings.analysis.scenarios):
        if (kept := brain.volume("survival", scenario=name, **which)) is not None:
            about = (
                f"For each {brain.findings.feature} of the clean regions, the share of the levels "
                f"and draws of the scenario {quoted(name)} in which it stayed in a region "
                "of its sign: 1 is all of them, and 0 is none."
            )
            kind, title = f"survival_{name}", f"Survival: {name}"
            yield Layer(kind, title, about, kept, labels > 0, colours.SHARE, (0, 1))
