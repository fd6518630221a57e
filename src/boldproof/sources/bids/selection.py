"""Which of a BIDS folder's runs, and which version of each, a study asks for."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from boldproof.config.dataset import Dataset
from boldproof.core.remarks import Remarks
from boldproof.errors import InputError, suggest
from boldproof.reading.files import natural_order
from boldproof.sources.bids.layout import BidsFile, without_zeros

FILTERS = {"task": "task", "subject": "sub", "session": "ses", "acquisition": "acq", "run": "run"}
VERSIONS = {
    "description": "desc",
    "echo": "echo",
    "space": "space",
    "cohort": "cohort",
    "resolution": "res",
    "reconstruction": "rec",
}
EXCLUDED = "it is in dataset.exclude"
PREFERRED = {"desc": ("preproc", None), "echo": (None,), "part": ("mag", None)}
"""Taken without asking: fMRIPrep's main output, the combined echoes, and the magnitude."""


class Ambiguous(InputError):
    """Several things fit, and only the user can choose."""

    def __init__(self, option: str, choices: Iterable[str]) -> None:
        self.option, self.choices = option, sorted(choices)
        super().__init__(
            f"More than one {option} fits: {', '.join(self.choices)}. Choose with dataset.{option}."
        )


def run_filter(dataset: Dataset, files: Sequence[BidsFile]) -> Callable[[BidsFile], bool]:
    """Whether a file passes the dataset's filters, each of which must match some of `files`."""
    allowed: dict[str, set[str]] = {}
    remarks = Remarks()
    for option, key in FILTERS.items():
        present = {file.entities[key] for file in files if key in file.entities}
        for wanted in getattr(dataset, option):
            with remarks.collecting():
                allowed.setdefault(key, set()).update(_find(wanted, present, option, key))
    remarks.raise_problems()
    return lambda file: all(file.entities.get(key) in labels for key, labels in allowed.items())


def wanted_subjects(subjects: Sequence[str], present: set[str]) -> set[str]:
    found = (_alike(wanted, present, "sub") for wanted in subjects)
    return set().union(*found) if subjects else present


def is_excluded(entities: Mapping[str, str], patterns: Iterable[str]) -> bool:
    def fits(pattern: str) -> bool:
        pairs = (pair.partition("-") for pair in pattern.split("_"))
        return all(without_zeros(entities.get(k, "_")) == without_zeros(v) for k, _, v in pairs)

    return any(map(fits, patterns))


def require_exclusions_fit(
    patterns: Iterable[str], runs: Sequence[tuple[str, Mapping[str, str]]]
) -> None:
    """`runs` are names, each with its entities."""
    for pattern in patterns:
        if not any(is_excluded(entities, [pattern]) for _, entities in runs):
            raise InputError(
                f"dataset.exclude: '{pattern}' fits no run. Write parts of a name such as "
                f"{runs[0][0]}."
            )


def choose_versions(dataset: Dataset, images: Sequence[BidsFile]) -> list[BidsFile]:
    """At most one image of each run, in natural order."""
    for option, key in VERSIONS.items():
        if wanted := getattr(dataset, option):
            labels = _find(wanted, {_label(image, key) for image in images}, option, key)
            images = [image for image in images if _label(image, key) in labels]
    by_run: dict[object, list[BidsFile]] = {}
    for image in images:
        by_run.setdefault(image.identity, []).append(image)
    runs = [_preferred(versions) for versions in by_run.values()]
    for option, key in VERSIONS.items():
        choices = [{_label(image, key) for image in versions} for versions in runs]
        if any(len(labels) > 1 for labels in choices):
            raise Ambiguous(option, set().union(*choices))
    # Else a run that lacks its preproc image would join the others in, say, a denoised version.
    if len(descriptions := {_label(versions[0], "desc") for versions in runs}) > 1:
        raise Ambiguous("description", descriptions)
    if twins := next((versions for versions in runs if len(versions) > 1), None):
        raise InputError(
            f"{twins[0].path} and {twins[1].path.name} are the same run. Remove one, or list the "
            "images to use in a dataset of kind runs."
        )
    return sorted((versions[0] for versions in runs), key=lambda f: natural_order(f.run_name))


def _preferred(versions: list[BidsFile]) -> list[BidsFile]:
    for key, labels in PREFERRED.items():
        for label in labels:
            if matches := [image for image in versions if image.entities.get(key) == label]:
                versions = matches
                break
    return versions


def _label(image: BidsFile, key: str) -> str:
    return image.entities.get(key, "native" if key in ("space", "res") else "none")


def _find(wanted: str, present: Collection[str], option: str, key: str) -> set[str]:
    if alike := _alike(wanted, present, key):
        return alike
    label = wanted.removeprefix(f"{key}-")
    advice = suggest(label, sorted(present)) if present else "No file names one; remove the filter."
    raise InputError(f"dataset.{option}: no run has {key}-{label}. {advice}")


def _alike(wanted: str, present: Collection[str], key: str) -> set[str]:
    """`1` finds `01`, since YAML may have dropped the zero, and `sub-01` does too."""
    label = wanted.removeprefix(f"{key}-")
    if label in present:
        return {label}
    return {p for p in present if without_zeros(p.lower()) == without_zeros(label.lower())}
