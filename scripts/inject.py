"""Corrupt the data, then mask and clean it."""

from boldproof.jobs.running import main
from boldproof.stages import inject

main(inject.run)
