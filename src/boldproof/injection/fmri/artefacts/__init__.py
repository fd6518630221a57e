"""Filters for an fMRI run, by their cause: the scanner, the body or the record of the task."""
