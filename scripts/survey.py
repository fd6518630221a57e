"""Describe the clean data."""

from boldproof.stages import job, survey

job.main(survey.run)
