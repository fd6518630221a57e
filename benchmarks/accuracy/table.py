"""The scores as a Markdown table. Each comparison is paired, on the studies that both sides ran."""

import numpy as np

from benchmarks.accuracy.peers import PEERS
from benchmarks.markdown import heading

COLUMNS = ("Signal", "Studies", "boldproof", *PEERS, "Lead on the best peer", "Errors", "Goal")
HEADING = heading(" | ".join(COLUMNS))

LEAST_LEAD = -0.03
MOST_ERRORS = {"fine-regions": 1 / 2, "scattered": 1 / 2, "rest-fine-regions": 2 / 3}
"""As a share of the best peer's, where the signal is focal and fine-grained."""
LEAST_SCORE = {"haxby-pairs": 0.905, "haxby-eight": 0.68}


def row(signal, scores):
    """`scores` holds each decoder's score in each study, or NaN where it was not run."""
    ours, cells, leads, errors = np.array(scores["boldproof"]), [], {}, []
    for peer in PEERS:
        ran = np.isfinite(scores[peer])
        if not ran.any():
            cells.append("–")
            continue
        theirs = np.array(scores[peer])[ran]
        subset = "" if ran.all() else f" ({ran.sum()}; ours {ours[ran].mean():.3f})"
        cells.append(mean_and_error(theirs) + subset)
        leads[peer] = ours[ran] - theirs
        errors.append((1 - ours[ran].mean()) / max(1 - theirs.mean(), 1e-9))
    if leads:
        best = min(leads, key=lambda peer: leads[peer].mean())
        goals = verdicts(signal, ours.mean(), leads[best].mean(), max(errors))
        cells += [f"{mean_and_error(leads[best], '+')} ({best})", f"{max(errors):.2f}×", goals]
    else:
        cells += ["–"] * 3
    return f"| {' | '.join([signal, str(len(ours)), mean_and_error(ours), *cells])} |"


def verdicts(signal, score, lead, errors):
    goals = {f"lead ≥ {LEAST_LEAD}": lead >= LEAST_LEAD}
    if most := MOST_ERRORS.get(signal):
        goals[f"errors ≤ {most:.2f}×"] = errors <= most
    if least := LEAST_SCORE.get(signal):
        goals[f"score ≥ {least}"] = score >= least
    return "; ".join(f"{goal} {'met' if met else 'MISSED'}" for goal, met in goals.items())


def mean_and_error(values, sign=""):
    error = f" ± {values.std(ddof=1) / np.sqrt(len(values)):.3f}" if len(values) > 1 else ""
    return f"{values.mean():{sign}.3f}{error}"
