"""What is to be predicted in each run, and which of its trials were randomised together."""

from boldproof.inference.design.blocks import find_blocks
from boldproof.inference.design.runs import RunDesign

__all__ = ["RunDesign", "find_blocks"]
