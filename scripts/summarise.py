"""Score one model on one subject."""

from boldproof.jobs.running import main
from boldproof.stages import summarise

main(summarise.run)
