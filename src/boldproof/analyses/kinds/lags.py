"""`lags`: the score against the time since each event's onset."""

from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from boldproof.analyses.analysis import Analysis
from boldproof.analyses.part import Kind, Part
from boldproof.config.base import as_list
from boldproof.errors import InputError

Lag = Annotated[float, Field(ge=-30, le=30)]


class Lags(Kind):
    lags: Annotated[list[Lag], BeforeValidator(as_list), Field(min_length=1, max_length=100)]
    """Decode at each of these values of `target.lag`, in seconds. The lags share their folds and
    relabellings, and have no maps."""

    def resolve(self, analysis: Analysis) -> Self:
        target = analysis.study.target
        if not analysis.runs:
            raise InputError("Finished samples have no time since onset. Remove `lags`.")
        if target.lag is None:
            samples = "volume" if analysis.classes else "block"
            raise InputError(
                f"With `samples: {target.samples}` the HRF supplies the delay, so there is no lag "
                f"to vary. Write `target: {{samples: {samples}}}` beside `lags`."
            )
        return self.model_copy(update={"lags": sorted(set(self.lags))})

    def divide(self, part: Part[Any]) -> list[Part[Any]]:
        return [
            replace(
                part,
                selection=replace(part.selection, lag=lag),
                target=part.target.model_copy(update={"lag": lag}),
                has_maps=False,
            )
            for lag in self.lags
        ]
