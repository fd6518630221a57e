"""Corrupt the data, then mask and clean it."""

from boldproof.stages import inject, job

job.main(inject.run)
