"""The types that several layers share: where features lie, a run, its voxels and its design."""
