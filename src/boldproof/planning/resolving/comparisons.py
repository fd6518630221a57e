"""Which scores a study's comparisons name, and whether its predictions can be listed."""

from collections.abc import Sequence
from typing import TypeVar

from boldproof.analyses.analysis import Analysis
from boldproof.analyses.whole_mask import WholeMask, parts_of, rois_and_lags
from boldproof.config.comparisons import Compared, Comparison
from boldproof.core.remarks import Note
from boldproof.errors import InputError, suggest
from boldproof.names import CONTROL
from boldproof.prose import first_few

Name = TypeVar("Name", str, float)
MOST_OFFERED = 20


def resolve_comparisons(listed: Sequence[Comparison], analyses: list[Analysis]) -> list[Comparison]:
    """Each pair once, with all that it leaves open filled in."""
    by_name = {analysis.name: analysis for analysis in analyses}
    pairs: dict[frozenset[Compared], Comparison] = {}
    problems = []
    for number, sides in enumerate(listed, 1):
        try:
            first, second = (_resolve_side(side, by_name) for side in sides)
            if first == second:
                raise InputError("both sides are the same score. Give each what sets it apart.")
        except InputError as error:
            problems.append(f"comparisons[{number}]: {error}")
            continue
        if absent := [side.model for side in (first, second) if not _is_fitted(side, by_name)]:
            text = f"Comparison {number} was left out with the model '{absent[0]}'."
            analyses[0].notes.append(Note(text, "decoding"))
        else:
            pairs.setdefault(frozenset((first, second)), (first, second))
    if problems:
        raise InputError("\n".join(problems))
    return list(pairs.values())


def _resolve_side(side: Compared, analyses: dict[str, Analysis]) -> Compared:
    name = _one_of(list(analyses), side.analysis or next(iter(analyses)), "analysis", "the study")
    analysis = analyses[name]
    where = f"the analysis '{name}'" if analysis.is_listed else "the study"
    if "searchlight" in analysis.study.kinds:
        raise InputError(f"{where} is a searchlight, which has a map of scores. Compare ROIs.")
    if side.model == CONTROL and analysis.models[-1].name != CONTROL:
        raise InputError(f"{where} has no control decoder. Name one of its models.")
    models = [one.name for one in analysis.models] + [one.name for one in analysis.study.models]
    model = _one_of(list(dict.fromkeys(models)), side.model or models[0], "model", where)
    rois, lags = rois_and_lags(analysis)
    needs_roi = side.roi is not None or (rois and model != CONTROL)
    roi = _one_of(rois, side.roi, "roi", where) if needs_roi else None
    lag = _one_of(lags, side.lag, "lag", where) if lags or side.lag is not None else None
    # One control decoder serves every ROI.
    return Compared(analysis=name, model=model, roi=None if model == CONTROL else roi, lag=lag)


def _one_of(choices: list[Name], chosen: Name | None, key: str, where: str) -> Name:
    if chosen is None and len(choices) == 1:
        return choices[0]
    if chosen is not None and chosen in choices:
        return chosen
    if not choices:
        raise InputError(f"{where} has no `{key}s`. Remove `{key}`, or name an analysis that has.")
    names = [choice if isinstance(choice, str) else f"{choice:g}" for choice in choices]
    offer = first_few(names, MOST_OFFERED)
    if chosen is None:
        raise InputError(f"{where} has {len(choices)} {key}s. Add `{key}`, one of: {offer}.")
    if isinstance(chosen, str):
        raise InputError(f"{where} has no {key} '{chosen}'. {suggest(chosen, names)}")
    raise InputError(f"{where} has no {key} {chosen:g}. Choose from: {offer}.")


def _is_fitted(side: Compared, analyses: dict[str, Analysis]) -> bool:
    """An optional network is not, where TensorFlow is missing."""
    return any(model.name == side.model for model in analyses[str(side.analysis)].models)


def check_predictions(analysis: Analysis) -> None:
    if analysis.study.predictions and not all(isinstance(p, WholeMask) for p in parts_of(analysis)):
        raise InputError(
            "Parcels and searchlights keep their scores, but not their predictions. Write "
            "`predictions: false` here, or name the regions that matter under `rois`."
        )
