"""`boldproof run`."""

import sys

import click


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument(
    "arguments", nargs=-1, type=click.UNPROCESSED, metavar="[STUDY] [SNAKEMAKE OPTIONS]"
)
@click.option("--verbose", is_flag=True, help="Show Snakemake's text in place of the progress.")
def command(arguments: tuple[str, ...], verbose: bool) -> None:
    """Run a study, or the demo. Only what has changed runs again.

    Other options go to Snakemake, such as --cores 4 (by default, all), --dry-run, --sdm conda,
    --workflow-profile slurm and --config seed=1.
    """
    from boldproof.cli.running.session import run

    sys.exit(run(arguments, verbose))
