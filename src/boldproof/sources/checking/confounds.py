"""Which confounds a study removes, and whether each run's table has them."""

from collections.abc import Sequence

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Run
from boldproof.core.scan import MOTION, NOT_STEADY
from boldproof.errors import InputError
from boldproof.prepare.cleaning import presets
from boldproof.prepare.cleaning.confounds import (
    FD,
    Confounds,
    base_of,
    read_confounds_table,
    scrub_limits,
)
from boldproof.reading.tables import plain
from boldproof.sources.bids.pipelines import is_fmripreps

CONTROLS = (*MOTION, FD)
MOST_GAPS = 0.1
"""The share of a confound that may be interpolated."""


def needed_confounds(run: Run, preprocess: Preprocess) -> Confounds:
    """Only the columns that cleaning and the controls could need."""
    if run.confounds is None:
        return {}
    table = read_confounds_table(run.confounds, run.n_volumes)
    names = [plain(name) for name in table.names]
    wanted = {*CONTROLS, *presets.TISSUES, *presets.SINGLE_TISSUE, "std_dvars"}
    if preprocess.confounds != "auto":
        regressors = presets.regressor_names(preprocess.confounds, names, run.confounds, run.image)
        wanted |= {*regressors, *map(base_of, regressors)}
    return {
        plain(name): table.numbers(name)
        for name in table.names
        if plain(name) in wanted or plain(name).startswith(NOT_STEADY)
    }


def choose_confounds(
    tables: Sequence[tuple[Run, Confounds]], given: Preprocess, remarks: Remarks
) -> Preprocess:
    """`auto` means no confounds only where there is no sign that the runs have any."""
    resolved = presets.resolve_confounds(given, [list(confounds) for _, confounds in tables])
    if (given.confounds, resolved.confounds) != ("auto", "none"):
        return resolved
    otherwise = (
        "To remove none, so that motion may be decoded, write `preprocess: {confounds: none}`."
    )
    for run, _ in tables:
        if run.confounds:
            remarks.stop(
                "The confounds tables lack the six motion columns, trans_x to rot_z",
                "List the columns to remove, or write `preprocess: {confounds: ['*']}` for all. "
                + otherwise,
                run.name,
            )
        elif is_fmripreps(run.image):
            remarks.stop(
                "fMRIPrep's images are here, but not their confounds tables",
                "Copy each *_desc-confounds_timeseries.tsv beside its image or, in a list of "
                f"runs, give it as `confounds`. {otherwise}",
                run.name,
            )
    return resolved


def shared_controls(tables: Sequence[Confounds]) -> tuple[str, ...]:
    """What every run can give the control decoder."""
    return tuple(
        name for name in CONTROLS if all(presets.is_available(name, table) for table in tables)
    )


def with_regressors(run: Run, confounds: Confounds, preprocess: Preprocess) -> Run:
    """The run with the names of its confounds, for settings that are resolved."""
    limits = scrub_limits(preprocess.scrub)
    if run.confounds is None:
        if preprocess.confounds != "none" or limits:
            raise InputError(
                f"{run.image} has no confounds table, which preprocess.confounds "
                f"({preprocess.confounds}) or preprocess.scrub needs. Supply it, leave the run "
                "out, or set preprocess.confounds to none."
            )
        return run
    names = list(confounds)
    for name in limits:
        presets.matching(name, names, run.confounds)
    regressors = presets.regressor_names(preprocess.confounds, names, run.confounds, run.image)
    for name in [*regressors, *limits]:
        gaps = ~np.isfinite(confounds.get(base_of(name), np.zeros(2))[1:])
        if gaps.mean() > MOST_GAPS:
            found = "nothing but n/a" if gaps.all() else f"n/a in {gaps.mean():.0%} of its rows"
            raise InputError(
                f"{run.confounds}: column '{name}' holds {found}. "
                "Fill it, or list other columns in preprocess.confounds."
            )
    return run.model_copy(update={"regressors": regressors})
