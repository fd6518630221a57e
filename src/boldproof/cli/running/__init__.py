"""`boldproof run`: starting Snakemake, and telling the user how it goes."""
