rule inject:
    """Corrupt the data, then mask and clean it."""
    input:
        STUDY.inputs("inject"),
    output:
        temp(STUDY.output("inject")),
    log:
        STUDY.log("inject"),
    priority: STUDY.priority("inject")
    group:
        STUDY.group("inject")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("inject"),
        runtime=STUDY.runtime("inject"),
    params:
        command=STUDY.command("inject"),
        job=STUDY.job("inject"),
    shell:
        RUN
