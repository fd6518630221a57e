"""From a study to the jobs that answer it. Nothing here computes a result.

`layers` reads the study, and `resolving` checks it against its data. `graph` lays out its steps and
batches them into jobs. `plan` tells which are done, with the help of `cache`, and `schedule` is
what Snakemake is told of the rest, through `rules`.
"""
