"""The permutation test: `choose_null` reads how a study was randomised, and `relabel` redoes it."""

from boldproof.inference.permutations.nulls import Null, choose_null
from boldproof.inference.permutations.relabelling import relabel

__all__ = ["Null", "choose_null", "relabel"]
