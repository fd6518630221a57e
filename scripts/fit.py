"""Fit some folds, on real and permuted labels."""

from boldproof.stages import fit, job

job.main(fit.run)
