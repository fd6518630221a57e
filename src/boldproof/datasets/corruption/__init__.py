"""A scenario's errors, applied to a study's data."""
