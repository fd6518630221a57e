"""What the slice viewer shows: volumes of one byte a voxel, and the palettes that colour them."""

import base64
import gzip
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from boldproof.names import digest
from boldproof.report import colours, wording
from boldproof.report.blocks import Viewer
from boldproof.report.brains import ENDS, Brain
from boldproof.report.findings import Findings
from boldproof.report.layers import STEPS, Layer, layers_of
from boldproof.types import AnyArray

BUDGET = 14_000_000
"""Characters of volumes after which further maps are left to their files. Analyses share it."""
MOST_CLUSTERS = 30
PICTURE_AXES = ("column", "row", "layer")


@dataclass
class _Volumes:
    """Packed bytes by their digests, so that a backdrop that maps share is stored once."""

    budget: float
    packed: dict[str, str] = field(default_factory=dict)

    @property
    def is_full(self) -> bool:
        return sum(map(len, self.packed.values())) > self.budget

    def add(self, values: AnyArray) -> str:
        raw = values.astype(np.uint8).tobytes()
        if (key := digest(raw)) not in self.packed:
            self.packed[key] = base64.b64encode(gzip.compress(raw, 4, mtime=0)).decode()
        return key

    def layer(self, layer: Layer) -> dict[str, Any]:
        """Byte 0 is transparent, and bytes 1 to 255 run from the lower limit to the upper."""
        low, high = layer.limits
        steps = 1 + np.rint(STEPS * np.clip((layer.values - low) / (high - low), 0, 1))
        table = np.r_[[[0, 0, 0, 0]], layer.palette(np.linspace(0, 1, STEPS + 1), bytes=True)]
        packed = {"volume": self.add(np.where(layer.shown, steps, 0)), "palette": self.add(table)}
        told = {key: getattr(layer, key) for key in ("kind", "name", "about", "threshold")}
        return {**told, **packed, "limits": [low, high]}


def make_viewer(findings: Findings) -> Viewer | None:
    volumes = _Volumes(BUDGET / len(findings.provenance.analyses))
    maps, clusters, left_out = [], [], 0
    for brain, model, name in _wanted(findings):
        if volumes.is_full:
            left_out += 1
        else:
            maps.append(_map(brain, model, name, volumes))
            clusters.append(_clusters(brain, model, name))
    if not maps:
        return None
    greys = volumes.add(colours.BACKDROP(np.linspace(0, 1, 256), bytes=True))
    content = {"maps": maps, "greys": greys, "volumes": volumes.packed}
    caption = "Click or drag in a slice, or use the arrow keys. Values are rounded to 255 steps."
    if findings.family:
        caption += " The list of maps has every ROI."
    if left_out:
        caption += f" To keep this file small, {left_out} more maps are only in maps/."
    return Viewer("viewer", content, clusters, caption)


def _wanted(findings: Findings) -> Iterator[tuple[Brain, str, str | None]]:
    """Every map, the most wanted first: the leading subject's, and then the leading model's."""
    rois = dict.fromkeys(row.roi for row in findings.family.ranked) if findings.family else {}
    views = [findings.at((roi, None)) for roi in rois if roi is not None] or [findings]
    wanted = [(view, view.subject, model) for model in findings.models for view in views]
    wanted += [
        (view, subject, model)
        for model in findings.models
        for view in views
        for subject in view.members
    ]
    for view, subject, model in wanted:
        if brain := Brain.of(view, subject):
            yield from ((brain, model, name) for name in brain.outputs)


def _map(brain: Brain, model: str, name: str | None, volumes: _Volumes) -> dict[str, Any]:
    findings = brain.findings
    parts = [findings.whose(brain.subject) if findings.members else None]
    parts += [findings.selection.roi, model, name]
    underlay, underlay_name = brain.underlay
    pattern = brain.pattern(model=model, class_name=name)
    peaks = [brain.voxel(row.x, row.y, row.z) for row in brain.clusters(model, name)[:1]]
    return {
        "name": " · ".join(filter(None, parts)).removeprefix("the "),
        "about": f"The backdrop is {underlay_name}.",
        "shape": brain.mask.shape,
        "extent": brain.extent.tolist(),
        **_axes(brain),
        "start": (peaks or np.argwhere(np.abs(pattern) == np.abs(pattern).max()).tolist())[0],
        "underlay": {"volume": volumes.add(underlay), "shape": underlay.shape},
        "layers": list(map(volumes.layer, layers_of(brain, model, name))),
    }


def _axes(brain: Brain) -> dict[str, Any]:
    if brain.findings.is_brain:
        return {"affine": brain.affine[:3].tolist(), "axes": "xyz", "unit": " mm", "ends": ENDS}
    affine = brain.affine[[1, 0, 2]].tolist()
    return {"affine": affine, "axes": PICTURE_AXES, "unit": "", "ends": [("", "")] * 3}


def _clusters(brain: Brain, model: str, name: str | None) -> list[dict[str, Any]] | None:
    findings = brain.findings
    if not findings.details(brain.subject, model).regions:
        return None
    goes_with = dict(zip(("positive", "negative"), findings.meanings(name), strict=True))
    rows = []
    for row in brain.clusters(model, name)[:MOST_CLUSTERS]:
        cells = {"Region": str(row.cluster)}
        cells |= {"Goes with": goes_with[row.sign]} if findings.terms.is_signed else {}
        cells |= {"Anatomy": row.anatomy} if row.anatomy else {}
        cells[f"{findings.feature.title()}s"] = f"{row.voxels:,}"
        if findings.is_brain:
            cells["Volume (mm³)"] = f"{row.volume_mm3:,.0f}"
        cells[findings.terms.peak] = wording.score(row.peak_value)
        if np.isfinite(row.p_cluster):
            cells["Family-wise p"] = wording.p_value(row.p_cluster)
        headings = ["x", "y", "z"] if findings.is_brain else ["Row", "Column", "Layer"]
        cells |= dict(zip(headings, map(wording.millimetres, (row.x, row.y, row.z)), strict=True))
        rows.append({"cells": cells, "voxel": brain.voxel(row.x, row.y, row.z), "fails": row.fails})
    return rows
