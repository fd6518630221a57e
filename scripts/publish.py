"""Write the tables and maps."""

from boldproof.jobs.running import main
from boldproof.stages import publish

main(publish.run)
