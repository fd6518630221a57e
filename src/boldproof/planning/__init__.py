"""From a study to the steps that answer it. Nothing here computes a result.

`layers` reads the study, `resolving` checks it against its data, `steps` lays out its jobs, `cache`
tells which are done, and `scheduling` hands the rest to Snakemake. `plan` joins them.
"""
