"""`boldproof.decode`: a study of arrays or images that are in memory."""

import os
from pathlib import Path
from typing import Any

from boldproof.api.columns import gather_columns, kind_of
from boldproof.api.datasets import ARRAYS, TABLE, save_image, write_dataset
from boldproof.api.results import Results, Scratch, open_results, refuse_to_replace
from boldproof.api.running import run_aloud
from boldproof.api.settings import as_settings
from boldproof.config.study import Study, parse_study
from boldproof.errors import InputError
from boldproof.files import absolute
from boldproof.planning.cache.tidy import remove
from boldproof.planning.plan import Plan
from boldproof.planning.record import resolve_for_one_run


def decode(
    images: Any,
    y: Any,
    groups: Any = None,
    *,
    mask: Any = None,
    subjects: Any = None,
    columns: Any = None,
    ordered: bool = True,
    space: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Results:
    """Decode `y` from samples that are ready for it, test the score, and find its regions.

    The samples are taken as they are, with no cleaning. To start from fMRI runs and their events,
    use `run`. Nothing is kept on disk unless the results are saved.

    Args:
        images: A 4-D image, a list of 3-D or 4-D images, their paths, or an array with one row a
            sample.
        y: Each sample's class or value. None or NaN leaves the sample out.
        groups: Each sample's run. Runs are held out whole.
        mask: An image or its path; with images, also a 3-D array. With an array of samples ×
            voxels, it is the mask that the array was made with.
        subjects: Each sample's subject. It or `groups` must be given.
        columns: A DataFrame or dict of further values of each sample, for the settings to name.
        ordered: Whether a run's samples are in the order of time, so that neighbours may share
            noise. Say False only of independent samples.
        space: The images' space, such as `MNI152NLin2009cAsym`.
        progress: Whether to print the study's notes, and how far long work has come.
        **settings: Any keys of a study file but `dataset`. An image may stand for a path, and a
            scikit-learn estimator for a model. With `output`, the results are saved there.
    """
    if "dataset" in settings:
        raise InputError("decode takes no `dataset`: give `ordered` and `space` as keywords.")
    if output := settings.pop("output", None):
        refuse_to_replace(absolute(Path(output)))
    table = gather_columns(images, y, groups, subjects, columns, ordered)
    scratch = Scratch()
    (inputs := scratch.path / "inputs").mkdir()
    try:
        given = as_settings(settings, lambda image, key: str(save_image(inputs, image, key)))
        dataset = write_dataset(inputs, images, mask, table) | {"ordered": ordered}
        if space and dataset["kind"] == "arrays":
            raise InputError("An array lies in no space. Give its `mask` too, or remove `space`.")
        dataset |= {"space": space} if space else {}
        study = _study({**given, "dataset": dataset, "output": scratch.results}, table)
        record = resolve_for_one_run(study)
        record.command = "boldproof.decode(...)"
        run_aloud(Plan(record), report=False, progress=progress)
    except BaseException as error:
        scratch.delete()  # A notebook keeps the last error, and with it all that its frames held.
        if isinstance(error, InputError):
            raise InputError(_in_the_callers_words(str(error), inputs)) from None
        raise
    remove([inputs, scratch.results / "work"])
    results = open_results(scratch.results).kept_in(scratch)
    return results.save(output) if output else results


def _study(given: dict[str, Any], table: dict[str, Any]) -> Study:
    """`y` is the target unless a column is named, and of one kind in either kind of dataset."""
    target = parse_study(given).target
    if target.column is None:
        settled = {"column": "y", "kind": kind_of(table["y"], target)}
        given = {**given, "target": {**(given.get("target") or {}), **settled}}
    return parse_study(given)


def _in_the_callers_words(message: str, inputs: Path) -> str:
    """The dataset's files and keys are `decode`'s own business."""
    for name in (ARRAYS, TABLE):
        message = message.replace(f"{inputs / name}: ", "").replace(str(inputs / name), "the data")
    message = message.replace(f"{inputs}{os.sep}", "").replace(str(inputs), "images")
    return message.replace("dataset.mask", "mask=").replace("dataset.ordered", "ordered")
