"""Describe the clean data."""

from boldproof.jobs.running import main
from boldproof.stages import survey

main(survey.run)
