rule summarise:
    """Score one model on one subject."""
    input:
        STUDY.inputs("summarise"),
    output:
        STUDY.output("summarise"),
    log:
        STUDY.log("summarise"),
    priority: STUDY.priority("summarise")
    group:
        STUDY.group("summarise")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("summarise"),
        runtime=STUDY.runtime("summarise"),
    params:
        command=STUDY.command("summarise"),
        job=STUDY.job("summarise"),
    shell:
        RUN


rule publish:
    """Write the tables and maps."""
    input:
        STUDY.inputs("publish"),
    output:
        STUDY.products("publish"),
    log:
        STUDY.log("publish"),
    priority: STUDY.priority("publish")
    group:
        STUDY.group("publish")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("publish"),
        runtime=STUDY.runtime("publish"),
    params:
        command=STUDY.command("publish"),
        job=STUDY.job("publish"),
    shell:
        RUN


rule report:
    """Draw the page."""
    input:
        STUDY.inputs("report"),
    output:
        STUDY.products("report"),
    log:
        STUDY.log("report"),
    priority: STUDY.priority("report")
    group:
        STUDY.group("report")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("report"),
        runtime=STUDY.runtime("report"),
    params:
        command=STUDY.command("report"),
        job=STUDY.job("report"),
    shell:
        RUN
