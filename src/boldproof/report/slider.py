"""The severity slider: one slice of the data, and of the map, at each level of an error."""

import base64
import io

import numpy as np
from PIL import Image

from boldproof.report import colours, wording
from boldproof.report.blocks import Frame, Slider
from boldproof.report.brains import Brain, cut
from boldproof.report.sweeps import Sweep, is_level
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
    own_score = {"subject": brain.subject, "model": findings.model, "metric": findings.metric}
    summary = findings.rows(SummaryRow, **own_score)
    frames = [
        Frame(
            _label(sweep, found) + findings.naming(brain.subject),
            _readout(sweep, summary, found),
            _pictures(brain, found, clean),
        )
        for found in [clean, *own]
    ]
    axis = brain.turned_axis(clean.axis)
    width, height = np.delete(brain.extent, axis).tolist()
    whose = wording.for_class(findings.outputs[clean.output])
    caption = (
        f"The slice through the clean map’s peak{whose}, in the "
        "first draw. Its Dice is over all slices. Greys and colours keep the clean data’s scales."
    )
    return Slider(sweep.name, caption, frames, width / height, brain.sides(axis))


def _label(sweep: Sweep, found: Slice) -> str:
    return "Clean" if found.level is None else wording.capital(sweep.at(found.level))


def _readout(sweep: Sweep, summary: list[SummaryRow], found: Slice) -> str:
    """The score is the curve's. The Dice is of the one map and draw that the picture cuts."""
    is_clean, parts = found.level is None, []
    for row in summary:
        is_here = found.level is None or is_level(found.level, row.level)
        if row.scenario == found.scenario and is_here and not np.isnan(row.mean):
            draws = f" (mean of {sweep.draws} draws)" if sweep.draws > 1 and not is_clean else ""
            parts.append(f"{wording.metric(row.metric)} {wording.score(row.mean)}{draws}")
    if not is_clean and not np.isnan(found.dice):
        parts.append(f"this map’s Dice with the clean regions {wording.score(found.dice)}")
    return wording.capital("; ".join(parts))


def _pictures(brain: Brain, found: Slice, clean: Slice) -> dict[str, str]:
    def upright(plane: AnyArray) -> AnyArray:
        slab = brain.turn(np.expand_dims(plane, found.axis))
        return cut(slab, brain.turned_axis(found.axis), 0)

    assert clean.image is not None
    assert found.image is not None
    window = grey_window(clean.image)
    top = colours.pattern_limit(clean.pattern, clean.labels, brain.greatest)
    backdrop = 0.55 * upright(to_bytes(clean.image, *window))[..., None]
    colour = colours.FADED((upright(found.pattern) / top + 1) / 2)
    opacity = colour[..., 3:]
    pictures = {
        "Volume" if brain.findings.runs else "Sample": upright(to_bytes(found.image, *window)),
        brain.findings.terms.picture: opacity * 255 * colour[..., :3] + (1 - opacity) * backdrop,
    }
    if found.labels is not None:
        labels = upright(found.labels)
        pictures["Regions"] = np.where(labels[..., None], LABEL_COLOURS[labels], backdrop)
    return {title: _address(pixels) for title, pixels in pictures.items()}


def _address(pixels: AnyArray) -> str:
    Image.fromarray(pixels.astype(np.uint8)).save(file := io.BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
