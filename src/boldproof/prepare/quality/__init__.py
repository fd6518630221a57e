"""What the voxels show of the clean data: the report's measures, and signs that stop a study."""
