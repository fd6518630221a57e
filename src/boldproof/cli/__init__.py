"""The `boldproof` command. Each subcommand imports the package only once it is called."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from boldproof.errors import InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            sys.exit(str(error))
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="boldproof")
def main() -> None:
    """Is the fMRI decoding real, where is the signal, and how bad can the data get?"""


for found in pkgutil.iter_modules(__path__):
    if command := getattr(importlib.import_module(f"{__name__}.{found.name}"), "command", None):
        main.add_command(command, found.name)
