"""How decoders are held to account: cross-validation and inference."""

from typing import Literal

from pydantic import Field, field_validator

from boldproof.config.base import Settings
from boldproof.inference.folds import parse_method


class _Columns(Settings):
    """What the columns of a dataset decide about its folds."""

    train: str | None = None
    """For cross-decoding, a pandas query that selects the samples to train on, such as
    `task == 'seen'`. It sees the events' columns, the run's entities and `participants.tsv`, a
    table's columns, or an `.npz` file's one-dimensional arrays. By default, all that `test` does
    not select."""
    test: str | None = None
    """The same for the samples to test on. By default, all that `train` does not select."""
    hold_out: str | None = None
    """A column or entity whose values are held out whole, such as `session`, `site` or
    `stimulus`. `N-fold` then divides those values."""


class Partition(_Columns):
    """All that a study reads of a dataset's columns, besides its target."""

    covariates: tuple[str, ...] = ()


class CrossValidation(_Columns):
    """Which samples are held out together. Runs and subjects are never split at random."""

    method: str | None = None
    """`leave-one-run-out`, `N-fold`, or `N-lnso` to leave N subjects out. By default one run or
    subject is left out where there are 2 to 16, or up to 60 subjects with few samples each.
    Otherwise there are 5 folds."""
    repeats: int | None = Field(default=None, ge=1, le=100)
    """Repetitions of the whole cross-validation, each with different folds. By default 1 or, across
    subjects, as many as give 1,200 held-out predictions in at most 60 folds."""
    subjects: Literal["within", "across"] | None = None
    """One decoder `within` each subject, or one `across` them all. The default is `across` for
    `N-lnso` and where a subject has one value of the target, or one sample a class, and `within`
    otherwise."""

    @field_validator("method")
    @classmethod
    def _is_known(cls, method: str | None) -> str | None:
        if method is not None:
            parse_method(method)
        return method and method.strip().lower()


class Inference(Settings):
    """The permutation test and the regions' error rate."""

    permutations: int = Field(default=1000, ge=0, le=100_000)
    """Permutations of the clean data's labels, each of which repeats the whole cross-validation."""
    null_maps: int = Field(default=200, ge=1, le=2000)
    """Relabellings that make the null maps, against which regions are found. Only a
    searchlight refits for them. Its p-values, and a corrupted condition's, rest on at most this
    many."""
    fdr: float = Field(default=0.05, gt=0, le=0.5)
    """The false discovery rate of the regions."""
