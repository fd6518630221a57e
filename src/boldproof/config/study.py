"""The study file."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from boldproof.config.base import Settings
from boldproof.config.dataset import BY_KIND, Dataset
from boldproof.config.inference import CrossValidation, Inference
from boldproof.config.mistakes import list_mistakes
from boldproof.config.models import ModelSettings
from boldproof.config.preprocess import Preprocess
from boldproof.config.reading import read_settings
from boldproof.config.scenarios import Scenarios
from boldproof.config.target import Target
from boldproof.errors import InputError
from boldproof.names import CONTROL


class Study(Settings):
    """Everything that decides a study's results. Relative paths start at the working directory."""

    dataset: Annotated[Dataset, BY_KIND]
    """Where the data is."""
    target: Target = Target()
    """What is decoded. An `arrays` dataset needs none."""
    output: Path = Path("results/study")
    """The folder of the results."""
    seed: int = Field(default=0, ge=0)
    """All random numbers derive from it."""
    preprocess: Preprocess = Preprocess()
    """How runs are masked and cleaned, after errors have been injected."""
    cv: CrossValidation = CrossValidation()
    """The cross-validation."""
    models: list[ModelSettings] = Field(default=[ModelSettings(name="enet")], min_length=1)
    """The decoders. All see the same folds."""
    metrics: list[str] | None = Field(default=None, min_length=1)
    """Built-in metrics, scikit-learn scorers or import paths; the first is the main one. By
    default `balanced_accuracy`, `accuracy` and `auc`, or `r`, `r2` and `mse`."""
    scenarios: Scenarios | None = None
    """The errors to inject: a list, `standard` for a ready battery, or `[]` for none. By default
    fMRI runs get thermal noise, and other datasets none."""
    draws: int = Field(default=3, ge=1, le=100)
    """Random realisations of each error."""
    inference: Inference = Inference()
    """How scores and maps are tested."""
    folds_per_job: int | None = Field(default=None, ge=1)
    """Folds fitted by one job, chosen from the data's size by default. It changes no result."""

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
        return Study.model_validate(dict(given))
    except ValidationError as error:
        problems = "\n".join(f"  {line}" for line in list_mistakes(error))
        raise InputError(f"{origin} cannot be used:\n{problems}") from error
