"""The severity slider: one slice of the data, and of the map, at each level of an error."""

import base64
import io

import numpy as np
from PIL import Image

from boldproof.report import colours, wording
from boldproof.report.blocks import Frame, Slider
from boldproof.report.brains import Brain, cut
from boldproof.report.sweeps import DICE, Sweep, is_level
from boldproof.results.details import Slice
from boldproof.results.images import grey_window, to_bytes
from boldproof.results.tables import SummaryRow
from boldproof.types import AnyArray

LABEL_COLOURS = np.array([[0, 0, 0], [245, 158, 11], [63, 169, 245]])


def make_slider(sweep: Sweep, brain: Brain, slices: list[Slice]) -> Slider | None:
    """`slices` are those that `summarise` saved for the brain's subject, the clean one first."""
    clean, findings = slices[0], sweep.findings
    if not (own := [found for found in slices if found.scenario == sweep.name]):
        return None
    summary = findings.rows(SummaryRow, subject=brain.subject, model=findings.model)
    frames = [
        Frame(
            _label(sweep, found) + findings.naming(brain.subject),
            _readout(findings.metric, summary, found),
            _pictures(brain, found, clean),
        )
        for found in [clean, *own]
    ]
    axis = brain.turned_axis(clean.axis)
    width, height = np.delete(brain.extent, axis).tolist()
    whose = wording.for_class(findings.outputs[clean.output])
    caption = (
        f"The slice through the clean map’s peak{whose}, in the "
        "first draw. Greys and colours keep the clean data’s scales."
    )
    return Slider(sweep.name, caption, frames, width / height, brain.sides(axis))


def _label(sweep: Sweep, found: Slice) -> str:
    return "Clean" if found.level is None else wording.capital(sweep.at(found.level))


def _readout(metric: str, summary: list[SummaryRow], found: Slice) -> str:
    rows = [row for row in summary if row.scenario == found.scenario]
    if found.level is None:
        return _means(rows, [metric])
    means = _means([row for row in rows if is_level(found.level, row.level)], [metric, DICE])
    return f"{means} (all draws)" if means else ""


def _means(rows: list[SummaryRow], metrics: list[str]) -> str:
    known = {row.metric: row.mean for row in rows if not np.isnan(row.mean)}
    parts = (f"{wording.metric(m)} {wording.score(known[m])}" for m in metrics if m in known)
    return wording.capital("; ".join(parts))


def _pictures(brain: Brain, found: Slice, clean: Slice) -> dict[str, str]:
    def upright(plane: AnyArray) -> AnyArray:
        slab = brain.turn(np.expand_dims(plane, found.axis))
        return cut(slab, brain.turned_axis(found.axis), 0)

    assert clean.image is not None
    assert found.image is not None
    window = grey_window(clean.image)
    top = colours.pattern_limit(clean.pattern, clean.labels)
    backdrop = 0.55 * upright(to_bytes(clean.image, *window))[..., None]
    colour = colours.FADED((upright(found.pattern) / top + 1) / 2)
    opacity = colour[..., 3:]
    pictures = {
        "Volume" if brain.findings.runs else "Sample": upright(to_bytes(found.image, *window)),
        "Pattern": opacity * 255 * colour[..., :3] + (1 - opacity) * backdrop,
    }
    if found.labels is not None:
        labels = upright(found.labels)
        pictures["Regions"] = np.where(labels[..., None], LABEL_COLOURS[labels], backdrop)
    return {title: _address(pixels) for title, pixels in pictures.items()}


def _address(pixels: AnyArray) -> str:
    Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
