"""An fMRI run: what it holds, how its quality is measured, and how errors are carried to it."""
