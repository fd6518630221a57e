"""`inject`: corrupt the data, then mask and clean it as if nothing had happened."""

from boldproof.injection.parameters import LevelExceeded
from boldproof.prepare.corruption import check_level, check_reached
from boldproof.stages.prepare import Surveyed
from boldproof.stages.samplers import Error, Sampler
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Cost, Size, Skipped, Stage


class Inject(Stage[Samples]):
    rule = "inject"
    is_temporary = True

    sampler: Sampler
    error: Error
    filters: list[str]
    """The import paths of the error's code."""
    surveys: list[Surveyed]
    """Of all the subjects that are decoded together."""
    may_skip: bool
    """Whether a level that their runs cannot take is left out, and does not stop the study."""

    def run(self) -> Samples:
        clean = [measures for survey in self.surveys for measures in survey.measures]
        try:
            check_level(self.error.scenario, clean)
            samples = self.sampler.draw(self.error)
            check_reached(self.error.scenario, samples.measures)
        except LevelExceeded as exceeded:
            if self.may_skip:
                raise Skipped(exceeded) from exceeded
            raise
        return samples

    def cost(self, size: Size) -> Cost:
        return self.sampler.cost(size)

    @property
    def code(self) -> list[str]:
        return [*self.sampler.code, *self.filters]
