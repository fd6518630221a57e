"""The permutation test: `choose_null` reads how a study was randomised, and `relabel` redoes it.

`match_orders` finds the subjects who saw one order of trials, whose relabellings must be alike.
"""

from boldproof.inference.permutations.choosing import choose_null
from boldproof.inference.permutations.nulls import Null
from boldproof.inference.permutations.relabelling import relabel, relabel_each
from boldproof.inference.permutations.sharing import Place, find_cohorts, match_orders

__all__ = [
    "Null",
    "Place",
    "choose_null",
    "find_cohorts",
    "match_orders",
    "relabel",
    "relabel_each",
]
