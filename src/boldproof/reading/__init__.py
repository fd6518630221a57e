"""File formats: tables, JSON and images, and the cached copy of a run's voxels."""
