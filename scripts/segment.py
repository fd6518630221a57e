"""Find a map's regions against its null maps."""

from boldproof.jobs.running import main
from boldproof.stages import segment

main(segment.run)
