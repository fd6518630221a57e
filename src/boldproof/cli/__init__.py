"""The `boldproof` command. Each subcommand imports the package only once it is called."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from boldproof.cli.terminal import fit_to_terminal
from boldproof.errors import InputError
from boldproof.imports import place_in_named_code


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        fit_to_terminal()
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            sys.exit(str(error))
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except Exception as error:
            if place := place_in_named_code(error):
                sys.exit(f"{place}: {type(error).__name__}: {error}")
            raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="boldproof")
@click.pass_context
def main(context: click.Context) -> None:
    """Is the fMRI decoding real, where is the signal, and how bad can the data get?"""
    if context.invoked_subcommand != "run":  # which keeps its caches with the results
        from boldproof.jobs.process import passing_caches

        context.with_resource(passing_caches())


for found in pkgutil.iter_modules(__path__):
    if command := getattr(importlib.import_module(f"{__name__}.{found.name}"), "command", None):
        main.add_command(command, found.name)
