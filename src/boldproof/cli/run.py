"""`boldproof run`."""

import subprocess
import sys
from pathlib import Path

import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument(
    "arguments", nargs=-1, type=click.UNPROCESSED, metavar="[STUDY] [SNAKEMAKE OPTIONS]"
)
def command(arguments: tuple[str, ...]) -> None:
    """Run a study, or the demo, on all cores.

    Options such as --cores, --dry-run and --profile go to Snakemake.
    """
    from boldproof.planning.snakefile import WORKFLOW, load_plan

    has_study = bool(arguments) and not arguments[0].startswith("-")
    study, options = (arguments[0], arguments[1:]) if has_study else (None, arguments)
    study = study or str(WORKFLOW / "config.yaml")
    plan = load_plan([Path(study)], {})
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    status = subprocess.call([*snakemake, "--configfile", study, "--cores", "all", *options])
    if status == 0 and not plan.pending():
        click.echo(plan.report)
    sys.exit(status)
