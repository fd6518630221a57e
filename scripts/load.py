"""Read each run once, into a form that is quick to read again."""

from boldproof.stages import job, load

job.main(load.run)
