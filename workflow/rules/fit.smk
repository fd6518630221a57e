rule fit:
    """Cross-validate a model, on real and permuted labels."""
    input:
        STUDY.inputs("fit"),
    output:
        main=f"{RESULTS}/work/fit/{DECODER}.json",
    log:
        f"{RESULTS}/logs/fit/{DECODER}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("fit")
    conda:
        STUDY.environment("fit")
    resources:
        **STUDY.resources("fit"),
    params:
        command=STUDY.command,
    shell:
        RUN
