rule split:
    """Fix the folds and the null."""
    input:
        STUDY.inputs("split"),
    output:
        STUDY.output("split"),
    log:
        STUDY.log("split"),
    params:
        command=command("split"),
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
    priority: 1  # A matrix is deleted as soon as its fits are done.
    params:
        command=command("fit"),
        job=STUDY.job("fit"),
    shell:
        RUN
