"""`boldproof check`."""

from pathlib import Path

import click


@click.command()
@click.argument("study", type=click.Path(path_type=Path))
def command(study: Path) -> None:
    """List what a study would use, drop and run. Nothing is computed."""
    from boldproof.config.study import read_study
    from boldproof.planning.plan import Plan
    from boldproof.planning.resolve import resolve_study

    click.echo(len(Plan(resolve_study(read_study(study))).pending()))
