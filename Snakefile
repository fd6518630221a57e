# load -> inject -> fit -> segment -> report. `snakemake --cores 2` runs the demo.

from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    default_target: True
    input:
        f"{RESULTS}/work/report/results.json",
        f"{RESULTS}/report.html",


include: "workflow/rules/load.smk"
include: "workflow/rules/inject.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/segment.smk"
include: "workflow/rules/report.smk"
