"""The works that the methods text may cite. A sentence cites one by its authors and year."""

from dataclasses import dataclass, replace

from boldproof.prose import listing


@dataclass(frozen=True)
class Reference:
    authors: str
    """Such as `Nichols TE, Holmes AP`, or a group's name."""
    year: int | str
    title: str
    source: str
    """The journal or, if there is no volume, the publisher."""
    volume: str = ""
    pages: str = ""

    @property
    def people(self) -> list[tuple[str, str]]:
        """Each author's surname and initials."""
        names = (name.rpartition(" ") for name in self.authors.split(", "))
        return [
            (surname, last) if last.isupper() else (surname + space + last, "")
            for surname, space, last in names
        ]

    @property
    def citation(self) -> str:
        """`Dice, 1945`, `Nichols and Holmes, 2002` or `Haufe et al., 2014`."""
        surnames = [surname for surname, _ in self.people]
        who = listing(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
        return f"{who}, {self.year}"

    def __str__(self) -> str:
        where = f" {self.volume}:{self.pages}" if self.volume else ""
        return f"{self.authors} ({self.year}). {self.title}. {self.source}{where}."


BOLDPROOF = Reference("The boldproof developers", "n.d.", "boldproof", "Computer software")
"""As in `CITATION.cff`, which gives no date."""

# fmt: off
REFERENCES = [
    Reference(
        "Allefeld C, Görgen K, Haynes J-D", 2016,
        "Valid population inference for information-based imaging: From the second-level t-test "
        "to prevalence inference",
        "NeuroImage", "141", "378–392",
    ),
    Reference(
        "Behzadi Y, Restom K, Liau J, Liu TT", 2007,
        "A component based noise correction method (CompCor) for BOLD and perfusion based fMRI",
        "NeuroImage", "37", "90–101",
    ),
    Reference(
        "Berrett TB, Wang Y, Barber RF, Samworth RJ", 2020,
        "The conditional permutation test for independence while controlling for confounders",
        "Journal of the Royal Statistical Society, Series B", "82", "175–197",
    ),
    Reference(
        "Bullmore ET, Suckling J, Overmeyer S, Rabe-Hesketh S, Taylor E, Brammer MJ", 1999,
        "Global, voxel, and cluster tests, by theory and permutation, for a difference between two "
        "groups of structural MR images of the brain",
        "IEEE Transactions on Medical Imaging", "18", "32–42",
    ),
    Reference(
        "Dice LR", 1945,
        "Measures of the amount of ecologic association between species",
        "Ecology", "26", "297–302",
    ),
    Reference(
        "Glover GH", 1999,
        "Deconvolution of impulse response in event-related BOLD fMRI",
        "NeuroImage", "9", "416–429",
    ),
    Reference(
        "Haufe S, Meinecke F, Görgen K, Dähne S, Haynes J-D, Blankertz B, Bießmann F", 2014,
        "On the interpretation of weight vectors of linear models in multivariate neuroimaging",
        "NeuroImage", "87", "96–110",
    ),
    Reference(
        "Hoerl AE, Kennard RW", 1970,
        "Ridge regression: Biased estimation for nonorthogonal problems",
        "Technometrics", "12", "55–67",
    ),
    Reference(
        "Holm S", 1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics", "6", "65–70",
    ),
    Reference(
        "Huys QJM, Cools R, Gölzer M, Friedel E, Heinz A, Dolan RJ, Dayan P", 2011,
        "Disentangling the roles of approach, activation and valence in instrumental and "
        "Pavlovian responding",
        "PLoS Computational Biology", "7", "e1002028",
    ),
    Reference(
        "Ince RAA, Paton AT, Kay JW, Schyns PG", 2021,
        "Bayesian inference of population prevalence",
        "eLife", "10", "e62461",
    ),
    Reference(
        "Kahneman D, Tversky A", 1979,
        "Prospect theory: An analysis of decision under risk",
        "Econometrica", "47", "263–291",
    ),
    Reference(
        "Kriegeskorte N, Goebel R, Bandettini P", 2006,
        "Information-based functional brain mapping",
        "Proceedings of the National Academy of Sciences", "103", "3863–3868",
    ),
    Reference(
        "Mazur JE", 1987,
        "An adjusting procedure for studying delayed reinforcement",
        "Quantitative Analyses of Behavior", "5", "55–73",
    ),
    Reference(
        "Mumford JA, Turner BO, Ashby FG, Poldrack RA", 2012,
        "Deconvolving BOLD activation in event-related designs for multivoxel pattern "
        "classification analyses",
        "NeuroImage", "59", "2636–2643",
    ),
    Reference(
        "Nadeau C, Bengio Y", 2003,
        "Inference for the generalization error",
        "Machine Learning", "52", "239–281",
    ),
    Reference(
        "Nichols TE, Holmes AP", 2002,
        "Nonparametric permutation tests for functional neuroimaging: A primer with examples",
        "Human Brain Mapping", "15", "1–25",
    ),
    Reference(
        "Pearl J", 1988,
        "Probabilistic Reasoning in Intelligent Systems: Networks of Plausible Inference",
        "Morgan Kaufmann",
    ),
    Reference(
        "Phipson B, Smyth GK", 2010,
        "Permutation p-values should never be zero: Calculating exact p-values when permutations "
        "are randomly drawn",
        "Statistical Applications in Genetics and Molecular Biology", "9", "39",
    ),
    Reference(
        "Power JD, Barnes KA, Snyder AZ, Schlaggar BL, Petersen SE", 2012,
        "Spurious but systematic correlations in functional connectivity MRI networks arise from "
        "subject motion",
        "NeuroImage", "59", "2142–2154",
    ),
    Reference(
        "Pruim RHR, Mennes M, van Rooij D, Llera A, Buitelaar JK, Beckmann CF", 2015,
        "ICA-AROMA: A robust ICA-based strategy for removing motion artifacts from fMRI data",
        "NeuroImage", "112", "267–277",
    ),
    Reference(
        "Rescorla RA, Wagner AR", 1972,
        "A theory of Pavlovian conditioning: Variations in the effectiveness of reinforcement and "
        "nonreinforcement",
        "In Classical Conditioning II, 64–99. Appleton-Century-Crofts",
    ),
    Reference(
        "Snoek L, Miletić S, Scholte HS", 2019,
        "How to control for confounds in decoding analyses of neuroimaging data",
        "NeuroImage", "184", "741–760",
    ),
    Reference(
        "Stelzer J, Chen Y, Turner R", 2013,
        "Statistical inference and multiple testing correction in classification-based multi-voxel "
        "pattern analysis (MVPA): Random permutations and cluster size control",
        "NeuroImage", "65", "69–82",
    ),
    Reference(
        "Valente G, Castellanos AL, Hausfeld L, De Martino F, Formisano E", 2021,
        "Cross-validation and permutations in MVPA: Validity of permutation strategies and power "
        "of cross-validation schemes",
        "NeuroImage", "238", "118145",
    ),
    Reference(
        "Zou H, Hastie T", 2005,
        "Regularization and variable selection via the elastic net",
        "Journal of the Royal Statistical Society, Series B", "67", "301–320",
    ),
]
# fmt: on


def cited_in(text: str, version: str) -> list[Reference]:
    """`version` is that of the boldproof which made the results."""
    works = [*REFERENCES, replace(BOLDPROOF, title=f"{BOLDPROOF.title} (version {version})")]
    return sorted((work for work in works if work.citation in text), key=str)
