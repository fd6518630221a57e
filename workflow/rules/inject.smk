rule inject:
    """Corrupt the data, then mask and clean it."""
    input:
        STUDY.inputs("inject"),
    output:
        temp(STUDY.output("inject")),
    log:
        STUDY.log("inject"),
    params:
        command=command("inject"),
        job=STUDY.job("inject"),
    shell:
        RUN
