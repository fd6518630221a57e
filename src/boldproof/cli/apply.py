"""`boldproof apply`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from boldproof.cli.terminal import UserPath, shown
from boldproof.imports import refusing_exit
from boldproof.prose import count


@click.command()
@click.argument("decoder", type=UserPath())
@click.argument("study", type=UserPath())
@click.option("--analysis", help="The study's analysis whose labels to use, if it lists several.")
@click.option("--no-labels", is_flag=True, help="Only predict, and score nothing.")
@click.option("--same-space", is_flag=True, help="The images are in the decoder's space.")
@refusing_exit()
def command(
    decoder: Path, study: Path, analysis: str | None, no_labels: bool, same_space: bool
) -> None:
    """Predict a study's data with a saved decoder and, where there are labels, score it.

    DECODER is a *_decoder.npz from the models/ folder of a study whose model has `save: true`.
    """
    from boldproof.applying.dataset import apply_decoder
    from boldproof.config.study import read_study

    applied = apply_decoder(
        decoder, read_study(study), analysis=analysis, labels=not no_labels, same_space=same_space
    )
    lines = [*(f"Note: {note}" for note in applied.notes), *_scores(applied.summary)]
    lines.append(f"Wrote {count(applied.n_samples, 'prediction')} to {shown(applied.folder)}")
    click.echo("\n".join(lines))


def _scores(summary: list[dict[str, Any]]) -> Iterator[str]:
    """Those of the main metric."""
    for row in (row for row in summary if row["metric"] == summary[0]["metric"]):
        parts = [f"{row['metric']} {row['mean']:.2f}"]
        if not math.isnan(row["ci_low"]):
            parts.append(f"95% interval {row['ci_low']:.2f} to {row['ci_high']:.2f}")
        parts.append(f"chance {row['chance']:.2f}")
        parts.append("no p-value" if math.isnan(row["p_value"]) else f"p = {row['p_value']:.2g}")
        yield f"sub-{row['subject']}: {', '.join(parts)}"
