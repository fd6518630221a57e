"""A made-up study whose truth is known."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from boldproof.config.dataset import Dataset

AxisLength = Annotated[int, Field(ge=8, le=128)]

SHORTEST_RUN_SECONDS = 100.0


class Simulation(Dataset):
    """What the simulator is told. `sources.kinds.simulated` makes a dataset of it."""

    kind: Literal["simulated"] = "simulated"

    subjects: int = Field(1, ge=1, le=500)
    """How many subjects were scanned. They share the planted regions."""
    runs: int = Field(8, ge=1, le=100)
    """Runs per subject."""
    volumes: int = Field(120, ge=20, le=5000)
    """Volumes per run."""
    shape: tuple[AxisLength, AxisLength, AxisLength] = (26, 32, 24)
    """Voxels along x, y and z. The field of view is fixed, so more voxels are smaller ones."""
    tr: float = Field(2.0, ge=0.1, le=6)
    """Seconds per volume."""

    design: Literal["block", "event", "fixed"] = "block"
    """Blocks in random order, brief trials in random order, or blocks that always alternate."""
    effect_of: Literal["trial_type", "value"] = "trial_type"
    """The events column that the regions follow: face against house, or a continuous value."""
    effect: float = Field(1.2, ge=0, le=20)
    """Percent signal change between the classes, or over two SDs of the value. 0 is no effect."""
    fine_effect: float = Field(0.0, ge=0, le=20)
    """The same in a fifth, fine-grained region, where each voxel has its own sign in each subject.
    0 leaves that region out."""
    variability: float = Field(0.2, ge=0)
    """The SD of the response from trial to trial, as a share of the effect."""

    tsnr: float = Field(80.0, ge=5)
    """A voxel's mean over the SD of its noise, drift aside."""
    smoothness: float = Field(1.5, ge=0, le=10)
    """The FWHM of the noise, in voxels."""
    autocorrelation: float = Field(0.4, ge=0, lt=1)
    """The correlation of the noise from one volume to the next."""
    shared_noise: float = Field(0.1, ge=0, le=1)
    """The share of the noise's variance that a global signal and four networks carry."""
    drift: float = Field(1.0, ge=0, le=20)
    """The typical slow change over a run, in percent of the signal."""

    @model_validator(mode="after")
    def _fit_both_classes(self) -> Self:
        if (seconds := self.volumes * self.tr) < SHORTEST_RUN_SECONDS:
            raise ValueError(
                f"a run of {seconds:g} s is too short for the task. "
                f"Raise volumes or tr until it lasts {SHORTEST_RUN_SECONDS:g} s."
            )
        return self
