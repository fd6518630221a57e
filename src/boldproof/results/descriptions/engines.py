"""How the engines work, whatever a study's settings."""

from boldproof.decoding.splits import GAP_SECONDS
from boldproof.inference.robustness.breakpoints import DICE_THRESHOLD
from boldproof.results.provenance import Method

_CLUSTERS = (
    "A region’s family-wise p-value compared the mass of the cluster at its peak (the sum of the "
    "adjusted z-scores; Bullmore et al., 1999) with the greatest mass anywhere in each null map. "
    "Where several regions lay in one cluster, all but the heaviest had only their own mass. "
    "The cluster-forming threshold was the value that 0.1% of the ${feature}s exceeded in the "
    "median map. Because noise that many ${feature}s share can inflate a whole map, these tests "
    "were made both before and after scaling unusually variable maps down to the typical spread, "
    "and the p-values were corrected for making both."
)
_KEEPS_BOTH = "This keeps the information on both sides, and removes only their correspondence."
METHOD = Method(
    gap_seconds=GAP_SECONDS,
    dice_threshold=DICE_THRESHOLD,
    interval=(
        "The score’s 95% confidence interval came from a jackknife over $held_out, with Student’s "
        "t, on a scale that kept it within the score’s range. It treats the fitted models as fixed."
    ),
    lone_samples="Its variance was doubled, since each held-out sample also trained other folds.",
    group_test=(
        "The group’s mean score was compared with $n null means, each made by drawing one of the "
        "permuted or real scores from every subject (after Stelzer et al., 2013). The null "
        "hypothesis of this test is that no subject has an effect, so rejecting it shows an effect "
        "in at least one (Allefeld et al., 2016)."
    ),
    own_orders=(
        "Subjects were permuted independently, as none shared an order of trials beyond chance."
    ),
    shared_orders=(
        "Of the subjects, $n saw the trials in an order that others saw too. Runs that shared an "
        "order were permuted in the same way, and the subjects whom they linked contributed the "
        "same permutation to each null mean."
    ),
    shared_regions=(
        "Because subjects shared their permutations, a region also had to pass a second test, in "
        "which the null maps were the group’s t maps under those permutations."
    ),
    drifting_regions=(
        "Because a target that drifts correlates with any slow change that subjects share, a "
        "region also had to pass a second test. In it, each subject’s maps were centred on their "
        "mean over the permutations, and the null maps were the group’s t maps under those."
    ),
    correction=(
        "P-values were corrected for the $family by the maximum statistic (Nichols and Holmes, "
        "2002). The same permutations were used in all of them. In each, the real and permuted "
        "scores were z-scored together, and the real one was compared with the distribution of "
        "every permutation’s greatest z-score."
    ),
    prevalence=(
        "Prevalence, the share of the population in whom a subject’s own test would give a true "
        "positive, was estimated by Bayesian inference from the number of subjects with $p ≤ 0.05, "
        "with a uniform prior and a false positive rate of $alpha (Ince et al., 2021). It is given "
        "as the posterior mode, with its 95% highest-density interval and its 95% lower bound."
    ),
    group_difference=(
        "Where subjects were decoded separately, the mean of their paired differences was tested "
        "by flipping the differences’ signs (Nichols and Holmes, 2002): in every possible way for "
        "up to 14 subjects, and otherwise in 9,999 random ways. Its 95% confidence interval was "
        "the range of differences that this test did not reject."
    ),
    decoder_difference=(
        "Where there was one subject, or one decoder for all subjects, the difference was given an "
        "approximate t-test and 95% confidence interval. Its variance came from a jackknife over "
        "the held-out runs or subjects, and was enlarged for the overlap of the training sets "
        "(after Nadeau and Bengio, 2003). Repeats of the cross-validation added no degrees of "
        "freedom."
    ),
    shared_values=(
        "The labels of the held-out values were permuted in the same way in all subjects, who "
        "contributed the same permutation to each null mean."
    ),
    transfer_group=(
        "The group’s mean score was compared with $n null means. In each, the names of the test "
        "samples’ classes were permuted within every subject. " + _KEEPS_BOTH
    ),
    transfer_group_continuous=(
        "The group’s mean score was compared with $n null means. In each, every subject’s test "
        "targets were either kept or reflected about their mean, at random. " + _KEEPS_BOTH
    ),
    transfer_cohorts=(
        "The group’s mean was also compared with the permutations that subjects shared (of the "
        "training labels, the test labels and both), and the largest of the p-values was kept."
    ),
    transfer_maps=("Patterns and regions were computed from the training side alone."),
    transfer_meaning=(
        "The group’s mean score was compared with means in which the names of each subject’s test "
        "classes were swapped at random. A small p-value shows that the training and the test "
        "samples’ patterns match more often than they oppose each other. The interval is an "
        "estimate of the mean score in the population."
    ),
    group_interval=(
        "The 95% confidence interval of the group’s mean came from the standard error of the "
        "subjects’ scores, with Student’s t, on a scale that kept it within the score’s range."
    ),
    group_meaning=(
        "The group’s p-value compares its mean score with the means that permuted labels give. A "
        "small one shows an effect in at least one subject. Whether most have it is a separate "
        "question, that of prevalence. The interval is an estimate of the mean score in the "
        "population."
    ),
    pattern=(
        "The decoder’s pattern (after Haufe et al., 2014) was computed as each $feature’s "
        "correlation with the decoder’s output on the training samples, averaged over folds."
    ),
    regions=(
        "To find regions, each $feature’s correlation with the target was converted to a z-score "
        "against null maps, which were computed in the same way from permuted labels. A Markov "
        "random field (a Potts model with the states positive, negative and no effect), solved by "
        "loopy belief propagation (Pearl, 1988), then adjusted each z-score by the evidence in "
        "neighbouring ${feature}s. A $feature could be marked only where the decoder’s pattern had "
        "the same sign, and the size of its adjusted z-score was limited to that of the pattern’s "
        "z-score plus 2. The null maps went through the same field, and set the threshold for a "
        "false discovery rate of $rate. Adjacent marked ${feature}s of one sign formed a region. "
        + _CLUSTERS
    ),
    best_sphere=(
        "Whether any sphere held information was tested by the maximum statistic (Nichols and "
        "Holmes, 2002): the best sphere’s score was compared with the best score under each "
        "permutation."
    ),
    sphere_regions=(
        "To find regions, each sphere’s score was converted to a z-score against null maps, which "
        "were the searchlight’s maps of permuted labels. A Markov random field (a Potts model), "
        "solved by loopy belief propagation (Pearl, 1988), then adjusted each z-score by the "
        "evidence in neighbouring spheres. Only scores better than the null could be marked. The "
        "null maps went through the same field, and set the threshold for a false discovery rate "
        "of $rate. Adjacent marked centres formed a region. " + _CLUSTERS
    ),
    group_spheres=(
        "The group’s map was the mean of the subjects’ maps, over the voxels that all of them had. "
        "Each of its $n null maps was the mean of one permuted or real map from every subject "
        "(after Stelzer et al., 2013)."
    ),
    unaligned_spheres=(
        "The subjects’ images were not on one grid, so the group’s test was of the mean of each "
        "subject’s best score."
    ),
    null_maps=("$whose analysis used $n null maps."),
    group_regions=(
        "For the group, the same procedure was applied to the one-sample t map of the subjects’ "
        "correlations, with the t map of their patterns in place of the pattern. Its $n null maps "
        "were made by flipping the signs of whole subjects (Nichols and Holmes, 2002)."
    ),
)
