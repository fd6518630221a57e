"""What further stages are planned from.

A module in `stages/` with a function `follow_up(study, decoded)` is found by the planner. That gets
the `Study` and every `Decoded`, and yields stages of the rule `summarise` which make a
`Contribution`. Their rows and files are published.
"""

from dataclasses import dataclass

from boldproof.config.study import Study
from boldproof.names import Selection
from boldproof.stages.list_samples import SampleList
from boldproof.stages.split import Splits
from boldproof.stages.stage import Contribution
from boldproof.stages.summarise.summary import Outcome, Summary


@dataclass(frozen=True)
class Decoded:
    """One model's results for one subject or the group, in one analysis, ROI and lag.

    A stage that takes one of its outputs as an argument runs once that is made.
    """

    selection: Selection
    subject: str
    model: str
    settings: Study
    """The analysis, as a study of its own."""
    summary: Summary
    """An atlas's parcels share one."""
    clean: Outcome | None
    """The folds and maps of the clean data. Parcels keep none."""
    splits: Splits | None
    samples: SampleList | None
    """These two are None for a group of subjects that were decoded one by one."""
    scores: Contribution
    """The rows of all the analysis's ROIs and lags, with their corrected p-values."""
    permutations: int
    in_group: bool
    """False for a subject whom the group's results leave out."""
