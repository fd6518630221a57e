"""From a study to the jobs that answer it. Nothing here computes a result.

`layers` reads the study, `resolving` checks it against its data, and `record` keeps the outcome.
`graph` lays out its steps and batches them into jobs. `plan` tells which are done, with the help of
`cache`, and `schedule` is what Snakemake is told of the rest, through `rules`.
"""
