"""Read each run once, into a form that is quick to read again."""

from boldproof.jobs.running import main
from boldproof.stages import load

main(load.run)
