"""A small decoder in the sphere around every voxel (Kriegeskorte et al. 2006).

`spheres` finds each sphere's voxels, and gathers neighbouring spheres into blocks. `ridge` fits all
the spheres of a block to all labellings at once.
"""
