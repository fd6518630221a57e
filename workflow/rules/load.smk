rule load:
    """Read a subject's files once, and fix the voxels that a decoder sees."""
    input:
        STUDY.inputs("load"),
    output:
        main=f"{RESULTS}/work/load/{SUBJECT}.json",
    log:
        f"{RESULTS}/logs/load/{SUBJECT}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("load")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("load"),
    params:
        command=STUDY.command,
    shell:
        RUN


rule prepare:
    """Make the clean samples, describe them, and fix the folds and the null."""
    input:
        STUDY.inputs("prepare"),
    output:
        main=f"{RESULTS}/work/prepare/{SUBJECT}.json",
        samples=temp(directory(f"{RESULTS}/work/prepare/{SUBJECT}.tmp")),
    log:
        f"{RESULTS}/logs/prepare/{SUBJECT}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("prepare")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("prepare"),
    params:
        command=STUDY.command,
    shell:
        RUN
