"""What the report calls a score and a map, which differs between one decoder and a searchlight."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Terms:
    tested: str
    """The score that is held against the null."""
    tested_axis: str
    """It follows the metric's name on that score's axis."""
    matching: str
    """What a permutation did, if it counts against the result."""
    subjects_corrected: str
    """What the p-values of single subjects allow for."""
    followed: str
    """The score that is followed through the levels of an error."""
    followed_axis: str
    picture: str
    agreement: str
    peak: str
    """These three head the map's picture, its correlation with the clean map, and its peaks."""
    is_signed: bool
    """Whether the map has two directions, each of which goes with a class or an end of a scale."""


OF_A_DECODER = Terms(
    tested="the held-out score",
    tested_axis="",
    matching="did as well",
    subjects_corrected="uncorrected",
    followed="the score",
    followed_axis="",
    picture="Pattern",
    agreement="Pattern (r)",
    peak="Peak (r)",
    is_signed=True,
)
OF_A_SEARCHLIGHT = Terms(
    tested="the best sphere’s score",
    tested_axis=", best sphere",
    matching="had any sphere that did as well",
    subjects_corrected="corrected for spheres but not for subjects",
    followed="the mean over spheres",
    followed_axis=", mean of spheres",
    picture="Score",
    agreement="Map (r)",
    peak="Peak score",
    is_signed=False,
)
