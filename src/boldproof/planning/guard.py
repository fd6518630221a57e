"""Whether a study may write to its output folder. Nothing is written or deleted before this."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from boldproof.config.analyses import kind_names
from boldproof.errors import InputError
from boldproof.files import locked
from boldproof.ledger import RECORDS, claim, plan_path, read_record
from boldproof.planning.layers import TOPIC
from boldproof.planning.record import Record, input_files
from boldproof.planning.resolving.resolved import Resolved
from boldproof.sources.source import Source, as_source

# A run that has just been killed takes a moment to let go.
_PATIENCE = 1.0


def refuse_folder_among_inputs(resolved: Resolved) -> None:
    study = resolved.study
    refuse_folder_among(input_files(resolved), as_source(study.dataset), study.output)


def refuse_folder_among(files: list[Path], source: Source, output: Path) -> None:
    if source.generator:
        return
    output = output.resolve()
    for file in files:
        if file.resolve().is_relative_to(output):
            raise InputError(
                f"output: {output} holds {file.name}, which the study reads. "
                "Copy that file elsewhere, or choose another folder."
            )
    bids = source.bids_roots()
    for root in bids or map(Path.resolve, {file.parent for file in files}):
        # Loose files may lie in the project's own folder, or in one above it.
        allowed = (
            root / "derivatives" in output.parents if bids else Path.cwd().is_relative_to(root)
        )
        if output.is_relative_to(root) and not allowed:
            raise InputError(
                f"output: {output} lies among the dataset's own files, in {root}. Choose a folder "
                "outside it or, in a BIDS dataset, derivatives/boldproof."
            )


def refuse_other_study(record: Record) -> None:
    """A study file may change in any way. A study that decodes something else may not move in.

    One that is run from Python has no file, so only what it decodes tells it from another.
    """
    folder = record.resolved.study.output
    if not (folder / "provenance.json").exists():
        return
    own, last = record.model_dump(mode="json"), read_record(plan_path(folder))
    if last.keys() >= {"origin", "root", "resolved"}:
        if _is_one_study(own, last) or _has_one_topic(own, last):
            return
        owner = last["origin"] or "a study run from Python"
    else:  # The record is lost, so only the results can tell.
        study = own["resolved"]["study"]
        published = read_record(folder / "provenance.json").get("study", study)
        if all(published.get(key) == study.get(key) for key in TOPIC):
            return
        owner = "an earlier study"
    raise InputError(
        f"output: {folder} holds the results of {owner}, which had another dataset or target, "
        "or an analysis that this study lacks. Give this study an `output` of its own, or delete "
        "that folder."
    )


def _is_one_study(own: dict[str, Any], last: dict[str, Any]) -> bool:
    """Whether both come from one file, which may have moved along with its results."""
    if not (own["origin"] and last["origin"]):
        return False
    first, second = (_spellings(plan["origin"], plan) for plan in (own, last))
    return own["overrides"] == last.get("overrides", []) and not first.isdisjoint(second)


def _has_one_topic(own: dict[str, Any], last: dict[str, Any]) -> bool:
    """Whether it has the same dataset, and decodes all that the last study did."""
    dataset, last_dataset = (dict(plan["resolved"]["study"]["dataset"]) for plan in (own, last))
    places = [
        _spellings(settings.pop("path", ""), plan)
        for settings, plan in ((dataset, own), (last_dataset, last))
    ]
    if places[0].isdisjoint(places[1]) or not _are_alike(dataset, last_dataset):
        return False
    return all(any(_asks_the_same(a, b) for a in _analyses(own)) for b in _analyses(last))


def _analyses(plan: dict[str, Any]) -> list[dict[str, Any]]:
    """Format 1 had none, and held the study's settings as an analysis does."""
    return list(plan["resolved"].get("analyses", [plan["resolved"]]))


def _asks_the_same(own: dict[str, Any], last: dict[str, Any]) -> bool:
    first, second = (
        [one.get("parcels") or None, *map(one["study"].get, kind_names())] for one in (own, last)
    )
    return first == second and _are_alike(own["study"]["target"], last["study"]["target"])


def _are_alike(own: dict[str, Any], last: dict[str, Any]) -> bool:
    """Keys that only one of them has came with a later release."""
    return all(own[key] == last[key] for key in own.keys() & last.keys())


def _spellings(path: str, plan: dict[str, Any]) -> set[str]:
    """Where a path leads, and the way there from the results."""
    place = Path(plan["root"], path)
    return {str(place.resolve()), os.path.relpath(place, plan["resolved"]["study"]["output"])}


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The operating system holds the lock, so none is left behind by a run that was killed."""
    claim(folder)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / RECORDS / "running.lock", _PATIENCE))
        except BlockingIOError:
            raise InputError(
                f"Another run is writing to {folder}. Wait for it, stop it, or choose another "
                "`output`."
            ) from None
        yield
