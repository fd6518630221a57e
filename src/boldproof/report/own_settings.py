"""The settings in which an analysis differs from the first, for the table of analyses."""

from collections.abc import Iterator

from boldproof.names import SPHERE_RIDGE
from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.report.topics import searchlight
from boldproof.results.provenance import Analysis

Keys = tuple[str, ...]

COMPARED = ("target", "preprocess", "covariates", "cv")
IN_TITLE = {"column", "function", "behaviour", "classes", "kind", "query", "train", "test"}
"""What is decoded has a column of its own."""


def own_settings(findings: Findings) -> str:
    """Such as `confounds: none; smoothing: 6`, by the study file's names."""
    analyses = findings.provenance.analyses[0], findings.analysis
    first, own = map(_settings, analyses)
    changed = [
        f"{' '.join(keys[1:] or keys)}: {value}"
        for keys in own | first
        if (value := own.get(keys, "none")) != first.get(keys, "none")
    ]
    before, sphere = (analysis.searchlight for analysis in analyses)
    if sphere and sphere != before:
        changed.append(f"radius: {searchlight.radius(findings)}")
    usual, model = (analysis.models[0] for analysis in analyses)
    # In a sphere the default model becomes a ridge, which is no setting of the user's.
    is_implied = usual.name == model.name and [usual.kind, model.kind].count(SPHERE_RIDGE) == 1
    if (model.kind, model.options) != (usual.kind, usual.options) and not is_implied:
        changed.append("a different model")
    return "; ".join(changed) or wording.UNKNOWN


def _settings(analysis: Analysis) -> dict[Keys, str]:
    settings = analysis.settings.model_dump()
    return dict(pair for key in COMPARED for pair in _flattened((key,), settings.get(key)))


def _flattened(keys: Keys, value: object) -> Iterator[tuple[Keys, str]]:
    if not isinstance(value, dict):
        yield keys, _in_words(value)
        return
    for key in value:
        if key not in IN_TITLE:
            yield from _flattened((*keys, key), value[key])


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return wording.number(value)
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    return "none" if value is None else str(value)
