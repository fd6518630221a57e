usage:
  mandatory-flags:
    desc: Install boldproof beside Snakemake first, with `pip install .` in a clone.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
