"""The works that the methods text may cite, by the words that cite them."""

REFERENCES = {
    "Allefeld et al., 2016": (
        "Allefeld C, Görgen K, Haynes J-D (2016). Valid population inference for information-based "
        "imaging: From the second-level t-test to prevalence inference. NeuroImage 141:378–392."
    ),
    "Bullmore et al., 1999": (
        "Bullmore ET, Suckling J, Overmeyer S, Rabe-Hesketh S, Taylor E, Brammer MJ (1999). "
        "Global, voxel, and cluster tests, by theory and permutation, for a difference between two "
        "groups of structural MR images of the brain. IEEE Transactions on Medical Imaging "
        "18:32–42."
    ),
    "Dice, 1945": (
        "Dice LR (1945). Measures of the amount of ecologic association between species. "
        "Ecology 26:297–302."
    ),
    "Haufe et al., 2014": (
        "Haufe S, Meinecke F, Görgen K, Dähne S, Haynes J-D, Blankertz B, Bießmann F (2014). On "
        "the interpretation of weight vectors of linear models in multivariate neuroimaging. "
        "NeuroImage 87:96–110."
    ),
    "Mumford et al., 2012": (
        "Mumford JA, Turner BO, Ashby FG, Poldrack RA (2012). Deconvolving BOLD activation in "
        "event-related designs for multivoxel pattern classification analyses. "
        "NeuroImage 59:2636–2643."
    ),
    "Nichols and Holmes, 2002": (
        "Nichols TE, Holmes AP (2002). Nonparametric permutation tests for functional "
        "neuroimaging: A primer with examples. Human Brain Mapping 15:1–25."
    ),
    "Pearl, 1988": (
        "Pearl J (1988). Probabilistic Reasoning in Intelligent Systems: Networks of Plausible "
        "Inference. Morgan Kaufmann."
    ),
    "Phipson and Smyth, 2010": (
        "Phipson B, Smyth GK (2010). Permutation p-values should never be zero: Calculating exact "
        "p-values when permutations are randomly drawn. Statistical Applications in Genetics and "
        "Molecular Biology 9:39."
    ),
    "Power et al., 2012": (
        "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen SE (2012). Spurious but systematic "
        "correlations in functional connectivity MRI networks arise from subject motion. "
        "NeuroImage 59:2142–2154."
    ),
    "Stelzer et al., 2013": (
        "Stelzer J, Chen Y, Turner R (2013). Statistical inference and multiple testing correction "
        "in classification-based multi-voxel pattern analysis (MVPA): Random permutations and "
        "cluster size control. NeuroImage 65:69–82."
    ),
    "Valente et al., 2021": (
        "Valente G, Castellanos AL, Hausfeld L, De Martino F, Formisano E (2021). Cross-validation "
        "and permutations in MVPA: Validity of permutation strategies and power of "
        "cross-validation schemes. NeuroImage 238:118145."
    ),
    "Zou and Hastie, 2005": (
        "Zou H, Hastie T (2005). Regularization and variable selection via the elastic net. "
        "Journal of the Royal Statistical Society, Series B 67:301–320."
    ),
}


def cited_in(text: str) -> list[str]:
    return [reference for citation, reference in REFERENCES.items() if citation in text]
