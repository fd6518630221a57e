rule segment:
    """Find a map's regions against its null maps."""
    input:
        STUDY.inputs("segment"),
    output:
        STUDY.output("segment"),
    log:
        STUDY.log("segment"),
    params:
        command=command("segment"),
        job=STUDY.job("segment"),
    shell:
        RUN
