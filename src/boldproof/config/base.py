"""What every section of a study file has in common."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from boldproof.errors import suggest
from boldproof.files import expand_home

UserPath = Annotated[Path, AfterValidator(expand_home)]
"""A path to read, in which `~` is the home folder."""


def as_list(given: Any) -> Any:
    """Lets a user write one item without brackets."""
    return given if given is None or isinstance(given, list | tuple) else [given]


class Settings(BaseModel):
    """A frozen section whose attribute docstrings become the reference, with no unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(key, cls.model_fields)}")
        return given

    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty_sections(cls, given: Any) -> Any:
        """A heading whose lines are all commented out means what no heading does."""
        if not isinstance(given, dict):
            return given
        sections = {
            key
            for key, field in cls.model_fields.items()
            if isinstance(field.default, Settings | dict | list | tuple)
        }
        return {k: value for k, value in given.items() if value is not None or k not in sections}
