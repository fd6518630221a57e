"""Score one model on one subject."""

from boldproof.stages import job, summarise

job.main(summarise.run)
