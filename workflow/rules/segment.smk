rule segment:
    """Find a map's regions against its null maps."""
    input:
        STUDY.inputs("segment"),
    output:
        STUDY.output("segment"),
    log:
        STUDY.log("segment"),
    priority: STUDY.priority("segment")
    group:
        STUDY.group("segment")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("segment"),
        runtime=STUDY.runtime("segment"),
    params:
        command=STUDY.command("segment"),
        job=STUDY.job("segment"),
    shell:
        RUN
