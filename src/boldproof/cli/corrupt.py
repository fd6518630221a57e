"""`boldproof corrupt`."""

from pathlib import Path

import click

from boldproof.cli.terminal import UserPath
from boldproof.imports import refusing_exit


@click.command()
@click.argument("study", type=UserPath())
@click.option("--scenario", required=True, help="One of the study's scenarios, or an error's name.")
@click.option("--level", required=True, type=float, help="The value of the swept parameter.")
@click.option("--out", required=True, type=UserPath(), help="A new folder.")
@click.option("--draw", default=1, type=click.IntRange(1), show_default=True, help="Which draw.")
@refusing_exit()
def command(study: Path, scenario: str, level: float, out: Path, draw: int) -> None:
    """Write a BIDS copy of a study's runs, with the errors that the workflow would inject."""
    from boldproof.config.scenarios import find_scenario, resolve
    from boldproof.config.study import read_study
    from boldproof.planning.resolving.data import find_data
    from boldproof.planning.resolving.decoders import plan_decoders
    from boldproof.standalone.corrupt import write_copy

    settings = next(iter(read_study(study).each_analysis().values()))
    chosen = resolve(find_scenario(scenario, settings.scenarios or ()).at(level))
    data = find_data(settings)
    settings = settings.model_copy(update={"preprocess": data.preprocess, "target": data.target})
    together = [decoder.subjects for decoder in plan_decoders(settings, data)]
    written = write_copy(out, settings, data.runs, together, chosen, draw)
    click.echo(f"Wrote {written} of {len(data.runs)} runs to {out}")
