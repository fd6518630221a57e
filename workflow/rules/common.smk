from boldproof.planning.scheduling.rules import Rules

# There is no `configfile:`, since a user's study would inherit the demo's settings from it.
STUDY = Rules(workflow, config)

# Snakemake limits the threads of BLAS and OpenMP, and TensorFlow follows OpenMP.
RUN = (
    "BOLDPROOF_PARENT=$PPID NUMBA_NUM_THREADS={threads} "
    "exec {params.command:q} <<< {params.job:q} > {log:q} 2>&1"
)


wildcard_constraints:
    name="[^/]+",
