"""Fix the voxels that a decoder sees."""

from boldproof.stages import job, mask

job.main(mask.run)
