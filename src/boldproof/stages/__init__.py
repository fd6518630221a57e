"""The workflow's computations, one stage a file: its arguments, its output, its cost and `run`.

Those of the whole mask lie here. `rois` and `searchlight` hold the stages that those kinds add.

The planner imports every stage, and a job imports those whose outputs it reads. So a stage imports
slow libraries and engines inside `run`.
"""
