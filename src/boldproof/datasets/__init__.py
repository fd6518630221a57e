"""From the files of a study to samples.

An fMRI run passes through `finding`, `checking`, `reading`, `corruption` and `sampling`, which is
made of `masking`, `cleaning` and `targets`. Arrays and maps are samples already: see `rows`.

No `__init__` here imports anything but `simulation`'s, so that a job loads only what it uses.
"""
