"""What surrounds a stage: its process, and its traces in the results folder."""
