"""Handing a plan to Snakemake, whose objects are passed in and never imported."""
