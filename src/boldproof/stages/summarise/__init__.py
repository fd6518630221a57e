"""`summarise`: everything that is published about one model on one subject, or on the group."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.names import file_stem
from boldproof.results.tables import Row
from boldproof.stages.outputs.fitted import Fitted
from boldproof.stages.outputs.summary import Summary
from boldproof.stages.summarise.conditions import CLEAN_LEVEL, Axis, Condition
from boldproof.stages.summarise.map_files import MapFiles
from boldproof.stages.summarise.maps import Truth
from boldproof.stages.summarise.predictions import combine_subjects, describe_predictions
from boldproof.stages.summarise.robustness import Stability, breakpoints, follow_maps
from boldproof.stages.summarise.scoring import Scores, score_folds, score_group


def run(
    output: Path,
    subject: str,
    model: str,
    classes: list[str],
    metrics: list[str],
    conditions: list[Condition],
    axes: list[Axis],
    truth: Truth | None,
    members: list[Path],
    seed: int,
) -> None:
    """The first of `conditions` is the clean one. A group's scores come from its `members`."""
    scores = (
        score_group(members, seed) if members else score_folds(conditions, metrics, len(classes))
    )
    files, stability = MapFiles(subject, model, classes), Stability()
    if clean := conditions[0].open_maps():
        planted = truth.labels(clean.geometry) if truth and clean.geometry else None
        stability = follow_maps(conditions, clean, planted, files)
        if clean.geometry:
            files.add_grid(clean.geometry)
    folds = list(_clean_folds(conditions[0], files))
    tables = {
        "scores": scores.folds + stability.draws,
        "summary": [*_summary(scores), *stability.summary()],
        "breakpoints": [
            row for axis in axes for row in breakpoints(axis, metrics[0], scores, stability)
        ],
        "clusters": list(files.clusters(clean)) if clean else [],
        "conditions": scores.conditions,
    }
    if members:
        predictions = combine_subjects(members)
    else:
        predictions = describe_predictions([fold["held_out"] for fold in folds], len(classes))
    details = {
        "scores": {name: score.overall for name, score in scores.levels[CLEAN_LEVEL].items()},
        "folds": folds,
        "predictions": predictions,
        "warnings": _warnings(conditions, lambda fitted: fitted.warnings),
        "map_warnings": list(_warnings(conditions, lambda fitted: fitted.map_warnings)),
        "regions": [
            {"converged": regions.converged, "history": regions.history, **regions.details}
            for regions in (clean and clean.regions) or []
        ],
        "why_no_regions": clean.why_not if clean else "",
        "unconverged_maps": stability.unconverged,
        "slices": stability.slices,
    }
    Summary(
        subject=subject,
        model=model,
        tables=tables,
        details=details,
        files={name: np.frombuffer(data, np.uint8) for name, data in files.contents.items()},
        levels=list(scores.levels.items()),
        predictions=predictions,
    ).save(output)


def _summary(scores: Scores) -> Iterator[Row]:
    for (scenario, level), metrics in scores.levels.items():
        for metric, score in metrics.items():
            columns = ("mean", "ci_low", "ci_high", "chance", "p_value")
            found = {column: getattr(score.overall, column) for column in columns}
            yield {"scenario": scenario, "level": level, "metric": metric, **found}


def _clean_folds(clean: Condition, files: MapFiles) -> Iterator[dict[str, Any]]:
    """Each fold's predictions and diagnostics. Its saved network, if any, goes into `files`."""
    for fitted in clean.open_fits():
        for fold, details in zip(fitted.held_out, fitted.details, strict=True):
            if details.keras is not None:
                place = {"repeat": fold.repeat + 1, "fold": fold.index + 1}
                stem = file_stem(sub=files.subject, model=files.model, **place)
                files.contents[f"models/{stem}.keras"] = details.keras.tobytes()
            yield {
                "held_out": fold.real(),
                "times": details.times,
                "diagnostics": details.diagnostics,
            }


def _warnings(
    conditions: list[Condition], of: Callable[[Fitted], list[str]]
) -> dict[str, list[str]]:
    """Each warning from a fit, with the scenarios in which it arose."""
    found: dict[str, dict[str, None]] = {}
    for condition in conditions:
        for fitted in condition.open_fits():
            for warning in of(fitted):
                found.setdefault(warning, {})[condition.scenario] = None
    return {warning: list(scenarios) for warning, scenarios in found.items()}
