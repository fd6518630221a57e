"""The two sides of a comparison."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from boldproof.config.base import Settings


class Compared(Settings):
    """One side of a comparison: the score of a model in an analysis, ROI and lag."""

    analysis: str | None = None
    """The first analysis by default."""
    model: str | None = None
    """The analysis's first model by default. `control` is the control decoder."""
    roi: str | None = None
    """An ROI or a parcel. It must be given if the analysis has several."""
    lag: float | None = None
    """One of `lags`. It must be given if the analysis has several."""

    def label(self, with_analysis: bool, with_model: bool) -> str:
        """Such as `visual, ffa, 4 s, enet`."""
        lag = None if self.lag is None else f"{self.lag:g} s"
        parts = [with_analysis and self.analysis, self.roi, lag, with_model and self.model]
        return ", ".join(part for part in parts if isinstance(part, str))


def _is_a_pair(given: Any) -> Any:
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    if not is_pair or not all(isinstance(side, dict | Compared) for side in given):
        raise ValueError(
            "write each comparison as a pair in brackets, such as "
            "`- [{model: enet}, {model: svm}]`, with any of analysis, model, roi and lag"
        )
    return given


Comparison = Annotated[tuple[Compared, Compared], BeforeValidator(_is_a_pair)]
