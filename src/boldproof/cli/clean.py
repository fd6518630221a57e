"""`boldproof clean`."""

from pathlib import Path

import click

from boldproof.cli.terminal import UserPath, shown, size


@click.command()
@click.argument("study", required=False, type=UserPath())
@click.option("--stale", is_flag=True, help="Keep the steps that the study still uses.")
def command(study: Path | None, stale: bool) -> None:
    """Delete the cached steps of a study, or of the demo. Its results stay.

    A later change to the study then runs from the start, unless you give --stale.
    """
    from boldproof.files import absolute
    from boldproof.ledger import RECORDS
    from boldproof.planning import guard
    from boldproof.planning.cache import tidy
    from boldproof.planning.layers import read_layers
    from boldproof.planning.plan import plan_study

    settings, origin = read_layers([study] if study else [])
    folder = absolute(settings.output)
    if not (folder / RECORDS).is_dir():
        click.echo(f"{shown(folder)} holds no cache.")
        return
    with guard.exclusive(folder):
        paths = plan_study(settings, origin).stale() if stale else tidy.cached(folder)
        freed = tidy.size_of(paths)
        tidy.remove(paths)
    click.echo(f"Freed {size(freed)} in {shown(folder)}.")
