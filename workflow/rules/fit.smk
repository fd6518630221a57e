rule split:
    """Fix the folds and the null."""
    input:
        STUDY.inputs("split"),
    output:
        STUDY.output("split"),
    log:
        STUDY.log("split"),
    priority: STUDY.priority("split")
    group:
        STUDY.group("split")
    conda:
        "../../envs/base.yaml"
    resources:
        mem_mb=STUDY.memory("split"),
        runtime=STUDY.runtime("split"),
    params:
        command=STUDY.command("split"),
        job=STUDY.job("split"),
    shell:
        RUN


rule fit:
    """Fit some folds, on real and permuted labels."""
    input:
        STUDY.inputs("fit"),
    output:
        STUDY.output("fit"),
    log:
        STUDY.log("fit"),
    priority: STUDY.priority("fit")
    group:
        STUDY.group("fit")
    conda:
        STUDY.environment("fit")
    resources:
        mem_mb=STUDY.memory("fit"),
        runtime=STUDY.runtime("fit"),
        gpu=STUDY.gpus("fit"),
    params:
        command=STUDY.command("fit"),
        job=STUDY.job("fit"),
    shell:
        RUN
