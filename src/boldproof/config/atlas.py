"""An image whose labels are named parcels."""

from typing import Any, Self

from pydantic import Field, model_validator

from boldproof.config.base import Settings, UserPath


class Atlas(Settings):
    """An image with a table of names, or one of nilearn's: `atlas: aal` is `atlas: {name: aal}`."""

    image: UserPath | None = None
    """One whole number for each parcel, in the images' space, on any grid."""
    names: UserPath | None = None
    """A table with each parcel's number and name. Without it, parcels go by their numbers."""
    name: str | None = None
    """In place of `image`, what follows `fetch_atlas_` in the name of a function of
    `nilearn.datasets`, such as `schaefer_2018`. It is downloaded when the study is planned."""
    options: dict[str, Any] = Field(default={})
    """That function's arguments, such as `{n_rois: 200}`."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"image" if "." in given else "name": given}
        return given

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.image) == bool(self.name):
            raise ValueError("give image (a file) or name (one of nilearn's atlases)")
        if (self.names and self.name) or (self.options and self.image):
            raise ValueError("names goes with image, and options with name")
        return self
