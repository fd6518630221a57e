"""Find a map's regions against its null maps."""

from boldproof.stages import job, segment

job.main(segment.run)
