"""Each row's target, subject and run, and the samples that the rows make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from boldproof.config.target import Target
from boldproof.core.design import RunDesign
from boldproof.core.roles import NEITHER, NO_ROLES, Roles
from boldproof.errors import InputError, suggest
from boldproof.prepare.targets.labels import R_GAP, unlisted_classes
from boldproof.prepare.targets.resolution import MOST_UNLISTED_CLASSES
from boldproof.reading.tables import MISSING
from boldproof.types import AnyArray, Bools, Floats, Ints

MOST_CLASSES = 200
ONLY_SUBJECT = "01"
NO_TARGET, OTHER_CLASS = "it has no target", "it is of another class"
NO_SIDE = "neither cv.train nor cv.test selects it"


@dataclass(frozen=True)
class FileRows:
    """Every row of a file, decoded or not."""

    index: Ints
    subjects: AnyArray
    runs: AnyArray
    values: Floats
    why: AnyArray
    """Why it is left out, or empty text."""


@dataclass(frozen=True)
class RowLabels:
    """The rows that are decoded, in the file's order."""

    rows: Ints
    values: Floats
    """A class's index or a continuous value."""
    classes: Sequence[str]
    """Empty for a continuous target."""
    subjects: AnyArray
    runs: AnyArray
    """Unique in the study."""
    file: FileRows
    lost_subjects: Sequence[str]
    """Those whose rows were all left out."""
    roles: Roles = NO_ROLES

    @property
    def left_out(self) -> int:
        return len(self.file.index) - len(self.rows)

    def order(self, ordered: bool) -> Ints:
        """The rows as they stand or, if their order means nothing, in one that cannot mislead."""
        rows = np.arange(len(self.rows))
        return rows if ordered else np.random.default_rng(0).permutation(rows)


def label_rows(
    y: AnyArray,
    subjects: AnyArray,
    groups: AnyArray,
    target: Target,
    origin: str,
    roles: Roles = NO_ROLES,
    index: Sequence[int] = (),
) -> RowLabels:
    """Floats are continuous and anything else is classes, unless `target` says otherwise.

    Rows with NaN, `n/a`, empty text or a class that `target` does not list are left out, and so
    are those on neither side of a cross-decoding. `index` numbers the rows, if the file has others.
    """
    is_wanted = np.array(roles.sides) != NEITHER if roles.sides else np.ones(len(y), bool)
    is_float = y.dtype.kind == "f"
    kind = target.kind or ("continuous" if is_float and not target.classes else "classes")
    if kind == "classes":
        listed, target = _number_values(y, is_wanted, target, origin)
        values = np.array([*target.class_of.values(), np.nan])[listed]
        classes = list(target.classes or ())
        if isinstance(target.classes, dict):
            roles = replace(roles, conditions=tuple(listed.tolist()))
    elif y.dtype.kind in "biuf" and not np.isinf(y).any():
        values, classes = y.astype(float), []
    else:
        raise InputError(f"{origin} must hold finite numbers to be a continuous target.")
    rows = np.flatnonzero(~np.isnan(values) & is_wanted)
    if len(np.unique(values[~np.isnan(values)])) < 2:
        raise InputError(f"{origin} never varies, so there is nothing to decode.")
    subjects = subjects.astype(str)
    runs = np.array([f"sub-{s}_run-{g}" for s, g in zip(subjects, groups.astype(str), strict=True)])
    lost = np.setdiff1d(subjects, subjects[rows]).tolist()
    is_gap = np.isin(y.astype(str), list(MISSING)) | (not classes)
    lacks = np.isnan(values)
    why = np.select([~is_wanted, lacks & is_gap, lacks], [NO_SIDE, NO_TARGET, OTHER_CLASS], "")
    file = FileRows(np.array(index or range(len(y))), subjects, runs, values, why)
    return RowLabels(
        rows, values[rows], classes, subjects[rows], runs[rows], file, lost, roles.of(rows)
    )


def _number_values(
    y: AnyArray, is_wanted: Bools, target: Target, origin: str
) -> tuple[Ints, Target]:
    """Each row's place among the values to decode, or -1, and a target that lists them."""
    found, index = np.unique(y, return_inverse=True)
    is_float = y.dtype.kind == "f"
    names = [f"{value:.15g}" for value in found] if is_float else found.astype(str).tolist()
    present = [name for name in names if name not in MISSING or name == R_GAP]
    wanted = {names[k] for k in np.unique(index[is_wanted])}
    classes = list(target.class_of or unlisted_classes([n for n in present if n in wanted], origin))
    for name in classes:
        if name not in names:
            raise InputError(f"{origin} has no class '{name}'. {suggest(name, present[:30])}")
    if len(classes) > (MOST_CLASSES if target.kind or target.classes else MOST_UNLISTED_CLASSES):
        raise InputError(
            f"{origin} has {len(classes)} different values. Set target.kind to continuous if it is "
            f"a measurement, or to classes, of which there may be {MOST_CLASSES}."
        )
    number = np.array([classes.index(name) if name in classes else -1 for name in names])
    return number[index], target.model_copy(update={"classes": target.classes or tuple(classes)})


def gather_runs(values: Floats, labels: RowLabels, order: Ints) -> tuple[Ints, list[RunDesign]]:
    """The rows `order` run by run, and each run's design. `values` may hold injected errors."""
    members: dict[str, list[int]] = {}
    for row in order:
        members.setdefault(str(labels.runs[row]), []).append(row)
    runs = [np.array(members[name]) for name in sorted(members)]
    return np.concatenate(runs), [_design(rows, values, labels) for rows in runs]


def _design(rows: Ints, values: Floats, labels: RowLabels) -> RunDesign:
    place, true_values = np.arange(len(rows)), labels.values[rows]
    untimed, roles = np.full(len(rows), np.nan), labels.roles.of(rows)
    return RunDesign(
        subject=str(labels.subjects[rows[0]]),
        run=str(labels.runs[rows[0]]),
        times=untimed,
        trial=place,
        response=None,
        onsets=untimed,
        blocks=roles.find_blocks(place.astype(float), np.ones(len(rows)), true_values),
        values=np.asarray(values, float)[rows],
        true_values=true_values,
        roles=roles,
    )


def as_features(X: AnyArray) -> Floats:
    if X.dtype.kind not in "UO":
        return X.reshape(len(X), -1).astype(np.float32, copy=False)
    from sklearn.feature_extraction.text import HashingVectorizer

    # Hashing learns no vocabulary, so held-out texts cannot leak into it.
    hashing = HashingVectorizer(
        analyzer="char_wb", ngram_range=(2, 4), n_features=4096, lowercase=False, dtype=np.float32
    )
    return hashing.transform(X).toarray()
