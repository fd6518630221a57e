"""Any map of the viewer as a figure, from Python."""

from pathlib import Path

import numpy as np

from boldproof.errors import InputError, suggest
from boldproof.report.brains import Brain
from boldproof.report.charts import slices
from boldproof.report.charts.drawing import save_figure
from boldproof.report.findings import Findings
from boldproof.report.layers import layers_of
from boldproof.results.folder import Results, open_results


def save_map(
    results: Results | str | Path,
    path: str | Path,
    kind: str | None = None,
    *,
    analysis: str | None = None,
    roi: str | None = None,
    lag: float | None = None,
    subject: str | None = None,
    model: str | None = None,
    class_name: str | None = None,
) -> None:
    """Draw five slices of a map of the clean data, with rasters at 300 dpi.

    Args:
        results: The results, or their folder.
        path: The file to write. Its suffix gives the format, such as `.png`, `.svg` or `.pdf`.
        kind: `regions` (those that pass), `all_regions`, `pattern`, a searchlight's
            `significant` and `score`, `probseg`, `weights`, `shap`, `integrated_gradients`, or
            `survival_NAME` for a scenario. By default, the first of these that the map has.
        analysis: With the other arguments, it chooses the map as in `Results.find_map`.
    """
    results = results if isinstance(results, Results) else open_results(results)
    findings = Findings(results, analysis, roi, lag)
    subject, model = subject or findings.subject, model or findings.model
    if (brain := Brain.of(findings, subject)) is None:
        raise InputError(f"{results.folder} has no map on a grid for the subject '{subject}'.")
    if model not in findings.models:
        raise InputError(f"There is no model '{model}'. {suggest(model, findings.models)}")
    if class_name not in brain.outputs:
        raise InputError(f"class_name must be {' or '.join(map(repr, findings.outputs))}.")
    layers = {layer.kind: layer for layer in layers_of(brain, model, class_name)}
    if (layer := layers.get(kind or next(iter(layers)))) is None:
        raise InputError(f"This map has no kind '{kind}'. It has: {', '.join(layers)}.")
    values = np.where(layer.shown, layer.values, np.nan)
    shown = slices.spread(brain, slices.IN_A_ROW, brain.peak_slices(model, class_name))
    tiles = [slices.Tile(index, values, None) for index in shown]
    scale = layer.palette, layer.limits, layer.name, layer.threshold
    mosaic = slices.Mosaic(brain, tiles, brain.underlay[0], *scale)
    save_figure(slices.chart(mosaic, layer.kind, layer.name, layer.about), Path(path))
