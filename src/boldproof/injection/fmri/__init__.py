"""An fMRI run: what it holds, how its quality is measured, and how errors are carried to it."""

from boldproof.core.scan import Events, Scan

__all__ = ["Events", "Scan"]
