rule load:
    """Read each run once, into a form that is quick to read again."""
    input:
        STUDY.inputs("load"),
    output:
        STUDY.output("load"),
    log:
        STUDY.log("load"),
    priority: STUDY.priority("load")
    group:
        STUDY.group("load")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("load"),
        runtime=STUDY.runtime("load"),
    params:
        command=STUDY.command("load"),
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
    priority: STUDY.priority("mask")
    group:
        STUDY.group("mask")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("mask"),
        runtime=STUDY.runtime("mask"),
    params:
        command=STUDY.command("mask"),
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
    priority: STUDY.priority("survey")
    group:
        STUDY.group("survey")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("survey"),
        runtime=STUDY.runtime("survey"),
    params:
        command=STUDY.command("survey"),
        job=STUDY.job("survey"),
    shell:
        RUN
