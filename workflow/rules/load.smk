rule load:
    """Read each run once, into a form that is quick to read again."""
    input:
        STUDY.inputs("load"),
    output:
        STUDY.output("load"),
    log:
        STUDY.log("load"),
    params:
        command=command("load"),
        job=STUDY.job("load"),
    shell:
        RUN


rule mask:
    """Fix the voxels that a decoder sees."""
    input:
        STUDY.inputs("mask"),
    output:
        STUDY.output("mask"),
    log:
        STUDY.log("mask"),
    params:
        command=command("mask"),
        job=STUDY.job("mask"),
    shell:
        RUN


rule survey:
    """Describe the clean data."""
    input:
        STUDY.inputs("survey"),
    output:
        STUDY.output("survey"),
    log:
        STUDY.log("survey"),
    params:
        command=command("survey"),
        job=STUDY.job("survey"),
    shell:
        RUN
