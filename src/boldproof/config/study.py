"""The study file."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from boldproof.config.analyses import Variation, kind_class, kind_names, overlay
from boldproof.config.atlas import Atlas
from boldproof.config.base import Settings, as_list
from boldproof.config.comparisons import Comparison
from boldproof.config.dataset import BY_KIND, Dataset
from boldproof.config.inference import CrossValidation, Inference, Partition
from boldproof.config.mistakes import list_mistakes
from boldproof.config.models import ModelSettings
from boldproof.config.preprocess import Preprocess
from boldproof.config.reading import read_settings
from boldproof.config.scenarios import Scenarios
from boldproof.config.target import Target
from boldproof.errors import InputError, suggest
from boldproof.names import CONTROL, MAIN


class Study(Settings):
    """Everything that decides a study's results. Relative paths start at the working directory."""

    model_config = ConfigDict(extra="allow")  # for the keys of the kinds of analysis

    dataset: Annotated[Dataset, BY_KIND]
    """Where the data is."""
    target: Target = Target()
    """What is decoded. An `arrays` dataset needs none."""
    output: Path = Path("results/study")
    """The folder of the results."""
    seed: int = Field(default=0, ge=0)
    """It fixes all random numbers, so that a study gives the same results again."""
    preprocess: Preprocess = Preprocess()
    """How runs are masked and cleaned, after errors have been injected."""
    cv: CrossValidation = CrossValidation()
    """The cross-validation."""
    covariates: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """What must not explain the result, such as `[age, site]`: columns of the table of maps, of the
    events or of `participants.tsv`, an `.npz` file's further arrays, or a run's `mean_fd`."""
    models: list[ModelSettings] = Field(default=[ModelSettings(name="enet")], min_length=1)
    """The models to compare on the same folds. By default there is one, named `enet`."""
    metrics: list[str] | None = Field(default=None, min_length=1)
    """Built-in metrics, scikit-learn scorers or import paths; the first is the main one. By
    default `balanced_accuracy`, `accuracy` and `auc`, or `r`, `r2` and `mse`."""
    scenarios: Scenarios | None = None
    """The errors to inject: a list, `standard` for a ready battery, or `[]` for none. By default
    fMRI runs get thermal noise, and other datasets none."""
    draws: int = Field(default=3, ge=1, le=100)
    """How many times each level of an error is tried, each with new random numbers."""
    inference: Inference = Inference()
    """How scores and maps are tested."""
    folds_per_job: int | None = Field(default=None, ge=1)
    """Folds fitted by one job, chosen from the data's size by default. It changes no result."""
    atlas: Atlas | None = None
    """Gives each region the name of the place at its peak, and `rois: atlas` its parcels."""
    analyses: list[Variation] = Field(default=[])
    """Named variations of the study. If any are listed, only they are run, and the first gives the
    report's answers."""
    comparisons: list[Comparison] = Field(default=[])
    """Pairs of scores to test against each other, such as `[{roi: ffa}, {roi: ppa}]`. Each model
    is compared with the first model and with the control decoder in any case."""
    predictions: bool | None = None
    """Whether `predictions.tsv` lists the held-out samples. By default it does, except for lags,
    parcels and searchlights."""

    @property
    def kinds(self) -> dict[str, Any]:
        """Those that it asks for, such as `rois`, each as an `analyses.part.Kind`."""
        given = sorted((self.model_extra or {}).items())
        return {
            k: kind_class(k).model_validate({k: value}) for k, value in given if value is not None
        }

    @property
    def partition(self) -> Partition:
        cv, covariates = self.cv, tuple(dict.fromkeys(self.covariates))
        return Partition(train=cv.train, test=cv.test, hold_out=cv.hold_out, covariates=covariates)

    def each_analysis(self) -> dict[str, "Study"]:
        """Each analysis as a study of its own, by its name."""
        if not self.analyses:
            return {MAIN: self._alone(lists_scenarios=self.scenarios is not None)}
        studies = {}
        for one in self.analyses:
            changes = {**one.changes, "analyses": [], "comparisons": []}
            study = parse_study(overlay(self, changes), f"Analysis '{one.name}'")
            studies[one.name] = study._alone(one.changes.get("scenarios") is not None)
        return studies

    def _alone(self, lists_scenarios: bool) -> "Study":
        if lists_scenarios or all(kind.inherits_scenarios for kind in self.kinds.values()):
            return self
        return self.model_copy(update={"scenarios": ()})

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler.resolve_ref_schema(whole := handler(core_schema))
        for name in kind_names():
            kind = handler.resolve_ref_schema(handler(kind_class(name).__pydantic_core_schema__))
            schema["properties"] |= kind["properties"]
        schema["additionalProperties"] = False
        return whole

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields and key not in kind_names():
                known = [*cls.model_fields, *kind_names()]
                raise ValueError(f"unknown key '{key}'. {suggest(key, known)}")
        return given

    @model_validator(mode="after")
    def _read_the_kinds(self) -> Self:
        _ = self.kinds
        return self

    @field_validator("analyses")
    @classmethod
    def _keep_analyses_apart(cls, analyses: list[Variation]) -> list[Variation]:
        for name, count in Counter(one.name.casefold() for one in analyses).items():
            if count > 1:
                raise ValueError(f"two analyses are called '{name}'. Give each its own name.")
        return analyses

    @field_validator("models")
    @classmethod
    def _keep_names_apart(cls, models: list[ModelSettings]) -> list[ModelSettings]:
        names = Counter([CONTROL, *(model.name.casefold() for model in models)])
        name, count = names.most_common(1)[0]
        if count > 1:
            raise ValueError(f"the name '{name}' is taken. Give each model its own name.")
        return models


def read_study(path: Path) -> Study:
    """The study in a YAML or JSON file."""
    return parse_study(read_settings(path), str(path))


def parse_study(given: Mapping[str, Any], origin: str = "The study") -> Study:
    """The study that `given` describes, or an error that lists everything wrong with it."""
    try:
        study = Study.model_validate(dict(given))
    except ValidationError as error:
        problems = "\n".join(f"  {line}" for line in list_mistakes(error))
        raise InputError(f"{origin} cannot be used:\n{problems}") from error
    study.each_analysis()
    return study
