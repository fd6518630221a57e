"""From a run's voxels, or a dataset's rows, to the samples that decoders see.

A run passes through `corruption` and then `sampling`, which is made of `masking`, `cleaning` and
`targets`, which may come from a model of `behaviour`. `quality` describes and checks the clean
runs. Arrays and maps are samples already: see `rows`.
"""
