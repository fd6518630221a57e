"""One file for each value of `dataset.kind`, and named after it."""
