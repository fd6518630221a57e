rule segment:
    """Find the regions of a model's maps."""
    input:
        STUDY.inputs("segment"),
    output:
        main=f"{RESULTS}/work/segment/{DECODER}.json",
    log:
        f"{RESULTS}/logs/segment/{DECODER}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("segment")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("segment"),
    params:
        command=STUDY.command,
    shell:
        RUN
