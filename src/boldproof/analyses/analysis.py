"""One analysis of a study, with no choice left open."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from boldproof.config.scenarios import Scenario
from boldproof.config.study import Study
from boldproof.core.remarks import Note
from boldproof.core.runs import Run
from boldproof.core.space import Grid
from boldproof.inference.covariates import Term
from boldproof.inference.permutations import Place
from boldproof.names import Selection
from boldproof.prepare.behaviour.fitted import StudyFit
from boldproof.results.provenance import Covariate


class Decoder(BaseModel):
    """The data that each model is fitted to: a subject's, or all subjects'."""

    name: str
    subjects: list[str]
    method: str
    folding: str = ""
    """The folds in words, where `method` does not say it all."""
    repeats: int = 1
    n_folds: int
    """In all the repeats."""
    n_samples: int
    n_tested: int = 0
    """Those of them that are on the test side of a cross-decoding."""
    null: str
    """What will be permuted, or why nothing can be."""
    is_testable: bool
    """Whether it has a valid null."""
    drifts: bool = False
    """Whether that null is the one for a target that follows time in a run."""
    in_group: bool = True
    """False for an untestable subject among testable ones."""
    cohort: str | None = None
    """The same for subjects who are linked by shared orders of trials, and None for the others."""
    shared: dict[str, Place] = {}
    """The runs that have such an order."""
    covariates: list[Term] = []
    """Those that vary among its samples."""
    untrained: list[str] = []
    """Those of which some fold tests a category that it never trains on."""


class ResolvedModel(BaseModel):
    name: str
    kind: str
    options: dict[str, Any]
    """As the study gives them."""
    all_options: dict[str, Any]
    """Defaults included."""
    permutations: int
    """On clean data."""
    corrupted_permutations: int
    """In each other condition."""
    is_cheap: bool
    needs_tensorflow: bool
    save: bool
    code: list[str]
    """The import paths of what its fits load by name."""


class ResolvedScenario(BaseModel):
    axis: dict[str, Any]
    description: str
    """What the error does, for the methods text."""
    at_levels: list[Scenario]
    draws: int
    is_default_sweep: bool
    code: list[str]
    """The import paths of its filters and their functions."""


class Analysis(BaseModel):
    """A target, the samples and features to decode it from, and the name that its results bear."""

    name: str
    is_listed: bool
    """Whether the study lists it under `analyses`. Only then do its files bear its name."""
    study: Study
    """It, as a study of its own. `preprocess`, `target`, `metrics` and `scenarios` are settled."""
    runs: list[Run]
    undecoded: list[tuple[Run, str]] = []
    """The runs that gave no sample, and why."""
    files: list[Path]
    """The files of a dataset that has no runs."""
    dropped: list[tuple[str, str]]
    notes: list[Note]
    n_features: int
    is_counted: bool
    """Whether `n_features` was counted, as in a mask, and not estimated from the images' size."""
    has_grid: bool
    grid: Grid | None = None
    """That of finished samples, if it is known."""
    decoders: list[Decoder]
    has_group_maps: bool
    models: list[ResolvedModel]
    """The control decoder is last, if there is one."""
    scenarios: list[ResolvedScenario]
    covariates: list[Covariate] = []
    behaviour: StudyFit | None = None
    atlas: Path | None = None
    atlas_labels: list[int] = []
    atlas_names: dict[int, str] = {}
    """The image of the study's atlas, the numbers in it, and any names that they have."""
    parcels: dict[int, str] = {}
    """For `rois: atlas`, a name for each label that no other has."""
    sphere_voxels: int = 0
    """Those of a searchlight's sphere, where the mask does not cut it."""
    kind_files: list[Path] = []
    """The further files that its kinds read, such as the masks of ROIs."""

    @property
    def classes(self) -> list[str]:
        return list(self.study.target.classes or ())

    @property
    def metrics(self) -> list[str]:
        """The main one is first."""
        return self.study.metrics or []

    @property
    def selection(self) -> Selection:
        return Selection(self.name if self.is_listed else None)

    @property
    def members(self) -> list[Decoder]:
        """Those that make up the group's results."""
        return [decoder for decoder in self.decoders if decoder.in_group]

    @property
    def n_conditions(self) -> int:
        return 1 + sum(len(scenario.at_levels) * scenario.draws for scenario in self.scenarios)
