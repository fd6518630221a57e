"""What the results are worth: nulls, calibrated regions, intervals and breaking points."""
