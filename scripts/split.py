"""Fix the folds and the null."""

from boldproof.jobs.running import main
from boldproof.stages import split

main(split.run)
