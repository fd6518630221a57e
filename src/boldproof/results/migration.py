"""Format 1, read as format 2. The folder is left as it is.

The words and numbers here say how boldproof worked when it wrote format 1. They must stay true
of it, whatever the engines do today.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from boldproof import store
from boldproof.names import CLEAN, MAIN, file_stem
from boldproof.results.provenance import FORMAT_VERSION

Json = dict[str, Any]

TABLES = ("scores", "summary", "breakpoints", "clusters", "conditions")
NEW_COLUMNS = ("roi", "lag", "p_corrected", "p_cluster", "anatomy")
NEAR_RIDGE = 0.01
METHOD = {
    "gap_seconds": 30,
    "dice_threshold": 0.5,
    "interval": "The 95% interval is a jackknife over $held_out, given the fitted models.",
    "group_test": (
        "The group’s mean score was compared with $n null means, each made by drawing one of the "
        "permuted or real scores from every subject (after Stelzer et al., 2013). This tests for "
        "an effect in at least one subject (Allefeld et al., 2016)."
    ),
    "group_interval": "The group’s 95% interval came from the spread of the subjects’ scores.",
    "group_meaning": (
        "The group's mean score was compared with means of one labelling drawn at random from each "
        "subject's real and permuted ones. A small p-value shows an effect in at least one "
        "subject, not in most. The interval is over subjects, and speaks of the population's mean "
        "score."
    ),
    "pattern": (
        "The pattern (after Haufe et al., 2014) was each $feature’s correlation with the decoder’s "
        "output on training data, averaged over folds."
    ),
    "regions": (
        "To find regions, each $feature of the pattern was converted to a z-score against null "
        "maps. A Markov random field (a Potts model with the states positive, negative and no "
        "effect), solved by loopy belief propagation (Pearl, 1988), then adjusted each z-score by "
        "the evidence in neighbouring ${feature}s. The null maps went through the same field, and "
        "set the threshold for a false discovery rate of $rate. Because noise that many "
        "${feature}s share can inflate a whole map, the map was tested both before and after "
        "scaling unusually variable maps down to the typical spread, and its p-value was corrected "
        "for making both tests."
    ),
    "null_maps": (
        "$whose $n null maps for $model were the patterns of decoders fitted to permuted labels."
    ),
    "group_regions": (
        "For the group, the one-sample t map of the subjects’ patterns was segmented against $n "
        "maps with subjects’ signs flipped (Nichols and Holmes, 2002)."
    ),
}


def table(old: pd.DataFrame, types: Json) -> pd.DataFrame:
    """`types` are those of format 2's columns."""
    new = {name: pd.Series(dtype=types[name]) for name in NEW_COLUMNS if name in types}
    return old.assign(analysis=MAIN, **new)


def provenance(old: Json, folder: Path) -> Json:
    """All that format 1 knew is one analysis."""
    study, runs = old["study"], old["runs"]
    of_maps = dict.fromkeys(_map_warnings(old, folder))
    notes = [{"text": text} for text in old["notes"]]
    notes += ({"text": text, "answer": "regions"} for text in of_maps)
    analysis = {
        "name": MAIN,
        "settings": {key: study[key] for key in study if key not in ("dataset", "output")},
        "confounds": list(dict.fromkeys(name for run in runs for name in run["regressors"])),
        "decoders": [unit | {"null": old["nulls"][unit["name"]]} for unit in old["units"]],
        "models": [_model(model) for model in old["models"]],
        "scenarios": [
            settings | swept["axis"] | {"draws": swept["draws"]}
            for settings, swept in zip(study["scenarios"], old["scenarios"], strict=True)
        ],
        "has_group_maps": old["has_group_maps"],
        "dropped": old["dropped"],
        "notes": notes,
    }
    return old | {
        "format_version": FORMAT_VERSION,
        "dataset": study["dataset"]["kind"],
        "is_brain": study["dataset"]["kind"] != "arrays",
        "space": runs[0]["space"] if runs else study["dataset"].get("space"),
        "analyses": [analysis],
        "method": METHOD,
    }


def _map_warnings(old: Json, folder: Path) -> Iterator[str]:
    """The leading model's warnings on clean data that were marked as undermining only its maps."""
    for unit in old["units"]:
        stem = file_stem(sub=unit["name"], model=old["models"][0]["name"])
        if (path := folder / "details" / f"{stem}.npz").exists():
            saved = store.load(path, "warnings", "map_warnings")
            yield from (t for t in saved.get("map_warnings", ()) if CLEAN in saved["warnings"][t])


def _model(old: Json) -> Json:
    kind, options, tuning = old["kind"], old["all_options"], ""
    if kind == "elasticnet":
        description = (
            f"an elastic net (Zou and Hastie, 2005; {options['loss']} loss; L1 ratio "
            f"{options['l1_ratio']:g})"
        )
        tuning = _tuning(options) if options["n_lambdas"] > 1 else "Its penalty was not tuned."
    elif kind in ("mlp", "cnn"):
        name, layers = "a multilayer perceptron (hidden units", "hidden_layer_sizes"
        if kind == "cnn":
            name, layers = "a 3-D convolutional network (filters", "filters"
        description = (
            f"{name}: {str(options[layers]).strip('[]') or 'none'}; dropout "
            f"{options['dropout']:g}; epochs in Keras: at most {options['max_epochs']:,})"
        )
    else:
        description = f"{kind}({', '.join(f'{k}={v}' for k, v in old['options'].items())})"
    return old | {"options": options, "description": description, "tuning": tuning}


def _tuning(options: Json) -> str:
    rule = "the penalty with the least held-out loss"
    if options["criterion"] == "correlation":
        rule = (
            "the penalty nearest a weak default that the data’s variance set, of those whose "
            "held-out correlation with the target was within one standard error of the best"
        )
    is_on_ridge = options["l1_ratio"] <= NEAR_RIDGE and not options["exact_tuning"]
    inner = ", in which ridge regression approximated the elastic net," if is_on_ridge else ""
    return (
        "Its penalty was chosen within each training set. An inner cross-validation of up to "
        f"{options['n_splits']} folds{inner} took {rule}."
    )
