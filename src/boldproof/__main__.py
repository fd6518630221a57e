"""`python -m boldproof`."""

from boldproof.cli import main

main(prog_name="boldproof")
