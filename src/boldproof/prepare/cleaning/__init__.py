"""What is removed from a run: drift, confounds and unusable volumes."""
