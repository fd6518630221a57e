rule summarise:
    """Score each model on one subject, or on the group."""
    input:
        STUDY.inputs("summarise"),
    output:
        main=f"{RESULTS}/work/summarise/{ANALYSIS}.json",
    log:
        f"{RESULTS}/logs/summarise/{ANALYSIS}.log",
    wildcard_constraints:
        **NAMES,
    priority: STUDY.priority("summarise")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("summarise"),
    params:
        command=STUDY.command,
    shell:
        RUN


rule map:
    """Write one map, for a user who asks for it by its path."""
    input:
        STUDY.map_inputs,
    output:
        main=f"{RESULTS}/maps/sub-{{subject}}_{{map}}",
    log:
        f"{RESULTS}/logs/map/sub-{{subject}}_{{map}}.log",
    wildcard_constraints:
        **NAMES,
    conda:
        "../../envs/base.yaml"
    params:
        command=STUDY.command,
    shell:
        WRITE_MAP


rule publish:
    """Write the tables and maps."""
    input:
        STUDY.inputs("publish"),
    output:
        main=f"{RESULTS}/work/publish/results.json",
        summary=report(
            f"{RESULTS}/summary.tsv",
            category="Tables",
            caption="../report/summary.rst",
        ),
        breakpoints=report(
            f"{RESULTS}/breakpoints.tsv",
            category="Tables",
            caption="../report/breakpoints.rst",
        ),
        clusters=report(
            f"{RESULTS}/clusters.tsv",
            category="Tables",
            caption="../report/clusters.rst",
        ),
        provenance=f"{RESULTS}/provenance.json",
    log:
        f"{RESULTS}/logs/publish/results.log",
    priority: STUDY.priority("publish")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("publish"),
    params:
        command=STUDY.command,
    shell:
        RUN


rule report:
    """Draw the page."""
    input:
        STUDY.inputs("report"),
    output:
        main=f"{RESULTS}/work/report/results.json",
        page=report(
            f"{RESULTS}/report.html", category="Report", caption="../report/page.rst"
        ),
    log:
        f"{RESULTS}/logs/report/results.log",
    priority: STUDY.priority("report")
    conda:
        "../../envs/base.yaml"
    resources:
        **STUDY.resources("report"),
    params:
        command=STUDY.command,
    shell:
        RUN
