"""How the engines work today, in the words of a paper's methods.

The words are stored with the results, so an edit here never changes what is said of older ones.
The report fills in `$feature` (voxel or feature), `$n` (how many), and the other such names.
"""

from typing import Any

from boldproof.decoding.linear.options import ResolvedOptions
from boldproof.decoding.splits import GAP_SECONDS
from boldproof.inference.robustness.breakpoints import DICE_THRESHOLD
from boldproof.inference.scoring.group import GROUP_METHOD
from boldproof.names import SPHERE_RIDGE
from boldproof.results.provenance import Method

METHOD = Method(
    gap_seconds=GAP_SECONDS,
    dice_threshold=DICE_THRESHOLD,
    interval="The 95% interval is a jackknife over $held_out, given the fitted models.",
    group_test=(
        "The group’s mean was compared with $n means of one labelling drawn from each subject "
        "(after Stelzer et al., 2013), which tests for an effect in at least one subject (Allefeld "
        "et al., 2016)."
    ),
    own_orders="No subjects were found to share an order of trials beyond chance.",
    shared_orders=(
        "Of the subjects, $n saw an order of trials that others saw too. Runs that shared an order "
        "were relabelled alike, and subjects who were linked by such runs took the same labelling "
        "in each of the group’s null means."
    ),
    shared_regions=(
        "A region also had to pass a second segmentation: of the t map of the subjects’ "
        "correlations with the target, against the same t maps under the shared relabellings."
    ),
    correction=(
        "P-values were corrected for the $family by the maximum statistic (Nichols and Holmes, "
        "2002). All had the same relabellings. Each one’s scores were standardised over its "
        "labellings, the real one included, and compared with every labelling’s greatest."
    ),
    shared_values=(
        "The held-out values were relabelled alike in all subjects, who took the same labelling in "
        "each of the group’s null means."
    ),
    transfer_group=(
        "The group’s mean was compared with $n null means. In each, every subject’s test-side "
        "classes had swapped names at random, or a continuous target had been reflected about its "
        "mean at random, which keeps the patterns of both sides."
    ),
    transfer_cohorts=(
        "The group’s p-value was the largest of that from renaming and those from the three shared "
        "relabellings."
    ),
    transfer_maps="Patterns and regions were those of the training side alone.",
    transfer_meaning=(
        "The group’s mean score was compared with means in which each subject’s test-side targets "
        "were renamed at random. A small p-value shows that the subjects’ two sides match more "
        "often than they oppose each other. The interval is over subjects, and speaks of the "
        "population’s mean score."
    ),
    group_interval="The group’s 95% interval came from the spread of the subjects’ scores.",
    group_meaning=GROUP_METHOD,
    pattern=(
        "The pattern (after Haufe et al., 2014) was each $feature’s correlation with the decoder’s "
        "output on training data, averaged over folds."
    ),
    regions=(
        "Each $feature’s correlation with the target was standardised against null maps and "
        "labelled positive, negative or neither, with the help of a three-label Potts Markov "
        "random field solved by loopy belief propagation (Pearl, 1988). A $feature’s score was "
        "capped by the pattern, which had to agree in sign. The null maps went through the same "
        "field, and set the threshold for a false discovery rate of $rate. Each region’s "
        "family-wise p-value compared the mass of its peak’s cluster with each map’s greatest "
        "(Bullmore et al., 1999), over both signs; clusters formed above the score that 0.1% of "
        "the median map reached. All maps were read both as they stood and with unusually wide "
        "ones scaled down, and the p-values allowed for both readings."
    ),
    best_sphere=(
        "Whether any sphere decoded was tested by the maximum statistic (Nichols and Holmes, "
        "2002): the best sphere’s score was compared with that of each relabelled map."
    ),
    sphere_regions=(
        "Each sphere’s score was standardised against the relabelled maps, and segmented with the "
        "help of a Potts Markov random field solved by loopy belief propagation (Pearl, 1988). "
        "Only scores better than the null counted. The relabelled maps went through the same "
        "field, and set the threshold for a false discovery rate of $rate. Each region’s "
        "family-wise p-value compared the mass of its peak’s cluster with each map’s greatest "
        "(Bullmore et al., 1999); clusters formed above the score that 0.1% of the median map "
        "reached. All maps were read both as they stood and with unusually wide ones scaled down, "
        "and the p-values allowed for both readings."
    ),
    group_spheres=(
        "The group’s map was the mean of the subjects’ maps, on the voxels that all had. Its $n "
        "null maps were means of one map from each subject, drawn as for the group’s mean score "
        "(after Stelzer et al., 2013)."
    ),
    unaligned_spheres=(
        "The subjects shared no grid, so the group’s test was of the mean of their best spheres’ "
        "scores."
    ),
    null_maps="$whose $n null maps for $model were the correlations with relabelled targets.",
    group_regions=(
        "For the group, the one-sample t map of the subjects’ correlations, capped by that of "
        "their patterns, was segmented against $n maps with subjects’ signs flipped (Nichols and "
        "Holmes, 2002)."
    ),
)


_ADAPTING = (
    "Within each training set, ridge was fitted to all features at several penalties and, where "
    "they lay on a grid, to smoothed features. If one feature followed the training labels better "
    "than noise would (Bonferroni-corrected), ridge was also fitted to the 128 most relevant ones, "
    "with prior variances set by their relevance. An inner cross-validation, which repeated that "
    "selection, weighted the fits by the correlation of their held-out decisions with the target."
)


def describe_model(kind: str, options: dict[str, Any]) -> str:
    """`options` include a built-in kind's defaults."""
    if kind == "elasticnet":
        if options["adapt"]:
            return "a linear model, the weighted average of several ridge regressions"
        if not options["l1_ratio"]:
            return f"a ridge model ({options['loss']} loss)"
        return (
            f"an elastic net (Zou and Hastie, 2005; {options['loss']} loss, L1 share "
            f"{options['l1_ratio']:g})"
        )
    if kind == SPHERE_RIDGE:
        return (
            "a ridge model on features that were standardised in each training set (squared loss; "
            f"a fixed penalty of {options['penalty']:g} times the number of training samples)"
        )
    if kind == "mlp":
        return f"a multilayer perceptron (hidden units: {_network(options, 'hidden_layer_sizes')})"
    if kind == "cnn":
        return f"a 3-D convolutional network (filters: {_network(options, 'filters')})"
    return f"{kind}({', '.join(f'{key}={value}' for key, value in options.items())})"


def describe_tuning(kind: str, options: dict[str, Any]) -> str:
    if kind != "elasticnet":
        return ""
    if options["adapt"]:
        return _ADAPTING
    if options["n_lambdas"] == 1:
        return "Its penalty was not tuned."
    rule = "the penalty with the least held-out loss"
    if options["criterion"] == "correlation":
        rule = "the penalty whose held-out decisions correlated best with the target"
        if options["loss"] == "logistic":
            rule = (
                "a moderate penalty, whose held-out decisions correlated with the target within "
                "one standard error of the best"
            )
    net = ResolvedOptions(**options)
    inner = (
        ", with ridge fits standing in for elastic nets,"
        if net.tunes_on_ridge and net.l1_ratio
        else ""
    )
    return (
        f"Its penalty was chosen within each training set. An inner cross-validation{inner} took "
        f"{rule}."
    )


def _network(options: dict[str, Any], layers: str) -> str:
    sizes, epochs = options[layers], options["max_epochs"]
    listed = ", ".join(map(str, sizes if isinstance(sizes, list | tuple) else [sizes])) or "none"
    return (
        f"{listed}; dropout {options['dropout']:g}; at most {epochs:,} "
        f"epoch{'' if epochs == 1 else 's'} in Keras"
    )
