"""Write the tables and maps."""

from boldproof.stages import job, publish

job.main(publish.run)
