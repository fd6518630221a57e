"""Fix the voxels that a decoder sees."""

from boldproof.jobs.running import main
from boldproof.stages import mask

main(mask.run)
