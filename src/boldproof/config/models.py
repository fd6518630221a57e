"""The decoders of a study."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, model_validator

from boldproof.config.base import Settings


class ModelSettings(Settings):
    """A decoder. Every key not listed here is an option of its estimator."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(min_length=1)
    """Its name in tables and file names. By default, its kind."""
    kind: str = "elasticnet"
    """`elasticnet`, `mlp`, `cnn`, or the import path of a scikit-learn estimator."""
    permutations: int | None = Field(default=None, ge=0, le=100_000)
    """Replaces `inference.permutations`. Where each one costs a whole refit, the default is the
    fewest that can reach p = 0.05 or, in a searchlight, half of `inference.fdr`."""
    permute: Literal["clean", "all"] | None = None
    """The conditions that get a p-value: by default `all`, or `clean` where each
    permutation costs a whole refit."""
    save: bool = False
    """Of a linear model, keep a decoder trained on all the clean data, for `boldproof apply`, and
    each fold's weights. Of a network, keep each fold's as a `.keras` file."""
    optional: bool = False
    """Run without this model, and say so, if what it needs is not installed."""

    @model_validator(mode="before")
    @classmethod
    def _name_after_the_kind(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"kind": given}
        if isinstance(given, dict) and "name" not in given:
            kind = str(given.get("kind", cls.model_fields["kind"].default))
            return {**given, "name": kind.replace(":", ".").rpartition(".")[2]}
        return given

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})
