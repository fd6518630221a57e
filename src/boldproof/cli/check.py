"""`boldproof check`."""

from pathlib import Path

import click

from boldproof.cli.terminal import UserPath


@click.command()
@click.argument("study", required=False, type=UserPath())
def command(study: Path | None) -> None:
    """List what a study, or the demo, would use, drop, run and need. Nothing is computed."""
    from boldproof.cli.checking.overview import check_study

    click.echo(check_study(study))
