"""What is to be predicted in each run, and which of its trials were randomised together."""

from boldproof.core.blocks import find_blocks
from boldproof.core.design import RunDesign

__all__ = ["RunDesign", "find_blocks"]
