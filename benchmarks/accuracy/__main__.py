"""Print the accuracy table: python -m benchmarks.accuracy [--peers] [signal ...].

The peers take about 25 CPU-minutes, so their scores are kept, and only `--peers` adds to them.
"""

import argparse
import json
import sys
from collections import defaultdict
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks.accuracy import planted, recorded
from benchmarks.accuracy.peers import PEERS
from benchmarks.accuracy.table import HEADING, row
from boldproof.decoding.fold import Fold
from boldproof.decoding.models import Model

CACHE = Path.home() / ".cache" / "boldproof-benchmarks" / f"nilearn-{version('nilearn')}"
STUDIES = {"haxby-pairs": 28, "haxby-eight": 1, "two-hands": 24, "localizer": 1}
STUDIES |= dict.fromkeys(planted.KINDS, 20)
# The slow peers take only the first so many studies. Two need the voxels' places.
SUBSETS = {
    "haxby-pairs": {"FREM": 3, "SpaceNet": 3},
    "haxby-eight": {"FREM": 0, "SpaceNet": 0},
    "two-hands": {"Decoder": 6, "FREM": 0, "SpaceNet": 0},
    "localizer": {},
} | {kind: {"FREM": 10, "SpaceNet": 10} for kind in planted.KINDS}


def problem_of(signal, number, seed):
    match signal:
        case "haxby-pairs":
            return recorded.haxby_pair(number)
        case "haxby-eight":
            return recorded.haxby()
        case "two-hands":
            return recorded.two_hands(number)
        case "localizer":
            return recorded.localizer()
    return planted.planted(signal, number, seed)


def boldproof(options, problem, train, test):
    """The call that the workflow's `fit` rule makes."""
    model = Model("elasticnet", options, int(problem.y.max()) + 1, problem.mask)
    fold = Fold(
        train=train,
        targets=problem.y[None, train],
        groups=problem.runs[train],
        times=np.full(len(train), np.nan),
        X_test=problem.X[test],
        seed=0,
    )
    return model.fit(problem.X, fold).predictions[0]


def peer_score(peer, problem, name, compute):
    """NaN if it is neither kept nor to be computed."""
    path = CACHE / f"{peer}_{name}_{problem.checksum}.txt"
    if compute and not path.exists():
        score = problem.score(PEERS[peer])
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(repr(score))
        print(f"{peer} on {name}: {score:.3f}", file=sys.stderr)
    return float(path.read_text()) if path.exists() else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("signals", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="run these peers, or all")
    parser.add_argument("--no-subsets", action="store_true", help="run them on every study")
    parser.add_argument("--studies", type=int, default=28, help="the most studies a signal")
    parser.add_argument("--options", type=json.loads, default={}, help="boldproof's, as JSON")
    parser.add_argument("--seed", type=int, default=0, help="0 is the table's: tune on others")
    given = parser.parse_args()
    to_run = list(PEERS) if given.peers == [] else given.peers or []

    scores = {signal: defaultdict(list) for signal in given.signals}
    for number in range(given.studies):  # Studies of one number share their noise.
        for signal in (signal for signal in given.signals if number < STUDIES[signal]):
            problem = problem_of(signal, number, given.seed)
            scores[signal]["boldproof"].append(problem.score(partial(boldproof, given.options)))
            for peer in PEERS:
                due = given.no_subsets or number < SUBSETS[signal].get(peer, np.inf)
                score = peer_score(peer, problem, f"{signal}-{number}", due and peer in to_run)
                scores[signal][peer].append(score)
    print(HEADING, *(row(signal, found) for signal, found in scores.items()), sep="\n")


if __name__ == "__main__":
    main()
