"""`boldproof init`: a first study file."""

from pathlib import Path

import click

from boldproof.cli.terminal import UserPath
from boldproof.files import expand_home


@click.command()
@click.argument("folder", type=UserPath())
@click.option("--derivatives", help="The preprocessed data, if it lies outside FOLDER.")
@click.option("--task", multiple=True, help="The task to decode. Repeat it to pool several.")
@click.option("--column", help="The column of the events to decode.")
def command(
    folder: Path, derivatives: str | None, task: tuple[str, ...], column: str | None
) -> None:
    """Print a commented study file for the BIDS dataset in FOLDER."""
    from boldproof.standalone.proposal.study_file import propose_study

    if derivatives:
        path = expand_home(Path(derivatives))
        # A shell completes paths from here, but a study's derivatives start at the dataset.
        if path.exists() and not (folder / path).exists():
            derivatives = str(path.absolute())
    study = propose_study(folder, derivatives=derivatives, task=task, column=column)
    click.echo(study.encode(errors="surrogateescape"), nl=False)  # UTF-8, whatever the terminal's
