"""Fix the folds and the null."""

from boldproof.stages import job, split

job.main(split.run)
