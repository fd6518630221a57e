"""Fit some folds, on real and permuted labels."""

from boldproof.jobs.running import main
from boldproof.stages import fit

main(fit.run)
