"""The settings in which an analysis differs from the first, for the table of analyses."""

from collections.abc import Iterator

from boldproof.report import wording
from boldproof.report.findings import Findings
from boldproof.results.provenance import Analysis

Keys = tuple[str, ...]

COMPARED = ("target", "preprocess", "covariates", "cv")
IN_TITLE = {"column", "function", "behaviour", "classes", "kind", "train", "test"}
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
    usual, model = (analysis.models[0] for analysis in analyses)
    if (model.kind, model.options) != (usual.kind, usual.options):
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
