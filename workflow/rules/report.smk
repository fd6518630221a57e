rule summarise:
    """Score one model on one subject."""
    input:
        STUDY.inputs("summarise"),
    output:
        STUDY.output("summarise"),
    log:
        STUDY.log("summarise"),
    params:
        command=command("summarise"),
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
        STUDY.log("publish", "publish"),
    params:
        command=command("publish"),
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
        STUDY.log("report", "report"),
    params:
        command=command("report"),
        job=STUDY.job("report"),
    shell:
        RUN
