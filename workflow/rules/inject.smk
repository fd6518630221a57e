rule inject:
    """Corrupt the data at each level of a scenario, then mask and clean it."""
    input:
        STUDY.inputs("inject"),
    output:
        main=f"{RESULTS}/work/inject/{SCENARIO}.json",
        samples=temp(directory(f"{RESULTS}/work/inject/{SCENARIO}.tmp")),
    log:
        f"{RESULTS}/logs/inject/{SCENARIO}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("inject")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("inject"),
    params:
        command=STUDY.command,
    shell:
        RUN
