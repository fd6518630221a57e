from boldproof.planning.rules import study_rules

# There is no `configfile:`, since a user's study would inherit the demo's settings from it.
STUDY = study_rules(workflow, config)
RESULTS = STUDY.folder

# A job runs a batch of steps. Its output lists their files, which are named by digests.
# A batch that is too long or too large for one job goes on in `_part-2`, `_part-3` and so on.
SUBJECT = "sub-{subject}{part}"
ANALYSIS = "sub-{subject}_analysis-{analysis}{part}"
SCENARIO = "sub-{subject}_scenario-{scenario}{part}"
DECODER = "sub-{subject}_analysis-{analysis}_model-{model}_scenario-{scenario}{part}"
NAMES = {name: "[^/]+?" for name in ("subject", "analysis", "model", "scenario")}
NAMES["part"] = r"(_part-\d+)?"

# Snakemake limits the threads of BLAS and OpenMP, and TensorFlow follows OpenMP.
START = "BOLDPROOF_PARENT=$PPID NUMBA_NUM_THREADS={threads} exec {params.command:q} {output.main:q}"
RUN = START + " --gpus {resources.gpu} > {log:q} 2>&1"
WRITE_MAP = START + " --of {input:q} > {log:q} 2>&1"
