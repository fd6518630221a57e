"""`fit`, for a linear model that is saved: one decoder on all the data, and each fold's weights."""

import json
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boldproof.config.preprocess import Preprocess
from boldproof.config.target import Target
from boldproof.core.design import RunDesign, sample_targets, training_rows
from boldproof.core.roles import TEST
from boldproof.decoding.fold import Fold, towards_first
from boldproof.decoding.models import Model
from boldproof.errors import InputError
from boldproof.inference.permutations.sharing import in_acquired_order
from boldproof.names import CLEAN, MAIN, Selection, file_stem, map_stem, mapped_classes
from boldproof.prepare.rows import as_features
from boldproof.reading.nifti import open_image
from boldproof.reading.signal import load_signal
from boldproof.results.images import map_file
from boldproof.saved import fingerprints
from boldproof.saved.file import DecoderFile, Description, travelling_keys
from boldproof.saved.placement import Placement
from boldproof.seeds import derive_seed
from boldproof.stages.fit import Fit, Fitted
from boldproof.stages.samplers import RowSampler, RunSampler, Sampler
from boldproof.stages.samples import designs_of
from boldproof.stages.stage import Contribution, Cost, Size, Stage, as_arrays, why_skipped
from boldproof.types import Bools, Floats

CHECKED_SAMPLES = 20


class Save(Stage[Contribution]):
    rule = "fit"
    suits_short_jobs = True

    fit: Fit
    """What each fold did. Of a cross-decoding, only the training side is used."""
    folds: list[Fitted]
    samplers: list[Sampler]
    subject: str
    selection: Selection
    preprocess: Preprocess
    target: Target
    first_map: Path | None
    """Of a dataset of maps. Its name and header tell their space."""

    def run(self) -> Contribution:
        if why_skipped([self.fit.splits]):  # The subject lacks the ROI.
            return Contribution({}, {})
        with self.fit.explaining_errors():
            decoder = self._train()
        entities = {**self.selection.entities(self.subject), "model": self.fit.fitting.name}
        stem = f"models/{file_stem(**entities)}"
        about = decoder.description.model_dump(mode="json", exclude={"orders"})
        about |= {"classes": decoder.classes, "intercept": decoder.intercept.tolist()}
        files = {
            f"{stem}_decoder.npz": decoder.to_bytes(),
            f"{stem}_decoder.json": f"{json.dumps(about, indent=2)}\n".encode(),
            **dict(self._maps("models", decoder.weights, entities)),
        }
        for fitted in self.folds:
            for fold, maps in zip(fitted.held_out, fitted.maps, strict=True):
                place = {"scenario": CLEAN, "repeat": fold.repeat + 1, "fold": fold.index + 1}
                files.update(self._maps("maps", maps["weights"], entities | place))
        return Contribution({}, as_arrays(files))

    def cost(self, size: Size) -> Cost:
        seconds, memory, _ = self.fit.cost(size)
        n_folds = len(self.fit.folds)
        return Cost(seconds / n_folds + 0.05 * n_folds, memory, (n_folds + 2) * size.maps)

    @property
    def code(self) -> list[str]:
        return self.fit.code

    def _maps(
        self, folder: str, weights: Floats, entities: dict[str, Any]
    ) -> Iterator[tuple[str, bytes]]:
        for name, row in zip(mapped_classes(list(self.target.classes or ())), weights, strict=True):
            suffix, content = map_file("weights", row, self.fit.splits.space)
            yield f"{folder}/{map_stem('weights', **entities, **{'class': name})}{suffix}", content

    def _train(self) -> DecoderFile:
        weights, intercept = self._fit_all()
        designs = designs_of(self.fit.train)
        trained = [design for design in designs if not design.is_tested.all()]
        subjects = {design.subject for design in trained}
        first, space = self.samplers[0], self.fit.splits.space
        if isinstance(first, RowSampler):
            source = _of_rows(first, self.first_map, subjects)
            in_order = (
                in_acquired_order(trained, bool(self.target.classes)) if first.ordered else []
            )
        else:
            samplers = [one for one in self.samplers if isinstance(one, RunSampler)]
            source, in_order = _of_runs(samplers, trained), trained
        # The digest of a lone value would give a subject's score away.
        orders = {fingerprints.digest_order(one) for one in in_order if np.ptp(one.true_values)}
        cleaning, sampling = travelling_keys(is_of_runs := isinstance(first, RunSampler))
        description = Description(
            software=f"boldproof {metadata.version('boldproof')}",
            model=self.fit.fitting.name,
            analysis=self.selection.analysis or MAIN,
            predicts=self.target.name,
            is_of_runs=is_of_runs,
            preprocess=self.preprocess.model_dump(mode="json", include=cleaning),
            target=self.target.model_dump(mode="json", include=sampling),
            placement=source.placement,
            n_samples=sum(int(np.sum(~design.is_tested)) for design in trained),
            n_subjects=len(subjects),
            is_logistic=self.fit.fitting.options.get("loss") == "logistic",
            has_zeros=not source.rows.all(),
            orders=sorted(orders),
        )
        return DecoderFile(
            description,
            weights,
            intercept,
            fingerprints=np.concatenate(source.marks),
            lengths=np.array([len(mark) for mark in source.marks]),
            digests=fingerprints.digest_samples(source.rows),
            mask=space.mask if space else None,
            affine=space.affine if space else None,
            voxels=source.voxels,
            voxels_affine=source.affine,
        )

    def _fit_all(self) -> tuple[Floats, Floats]:
        """Weights and intercepts, which are checked against the fitted model's own predictions."""
        fitting, splits = self.fit.fitting, self.fit.splits
        designs = designs_of(self.fit.train)
        X = np.concatenate([part.reopened().X for part in self.fit.train])
        train = np.arange(len(X))[training_rows(designs)]
        targets = sample_targets(designs)[train]
        units = np.concatenate([np.full(len(d.times), splits.units[d.run]) for d in designs])
        fold = Fold(
            train=train,
            targets=targets.astype(int if splits.n_classes else float)[None],
            groups=units[train],
            times=np.concatenate([design.times for design in designs])[train],
            X_test=np.nan_to_num(X[train[:CHECKED_SAMPLES]], posinf=0, neginf=0),
            seed=derive_seed(fitting.seed, "fit", fitting.name, "all"),
            is_transfer=splits.folds[0].is_transfer,
        )
        mask = splits.space.mask if splits.space else None
        fit = Model(fitting.kind, fitting.options, splits.n_classes, mask).fit(X, fold)
        if not hasattr(fit.model, "coef_"):
            raise InputError("It has no weights to keep. Remove `save`.")
        weights = np.atleast_2d(fit.model.coef_).astype(float)
        intercept = np.zeros(len(weights)) + fit.model.intercept_
        own = fit.decisions[0] if splits.n_classes else fit.predictions[0][:, None]
        rounding = 1e-4 * (np.abs(fold.X_test) @ np.abs(weights.T) + np.abs(intercept))
        if (np.abs(fold.X_test @ weights.T + intercept - own) > rounding + 1e-6).any():
            raise InputError("Its weights do not give its own predictions. Remove `save`.")
        sign = towards_first(splits.n_classes)
        return sign * weights, sign * intercept


class _Source(NamedTuple):
    """What a decoder keeps of the data as it was read, before any smoothing or ROI."""

    placement: Placement
    voxels: Bools | None
    affine: Floats | None
    marks: list[Bools]
    rows: Floats = np.empty((0, 0))


def _of_runs(samplers: list[RunSampler], trained: list[RunDesign]) -> _Source:
    names, brain = {design.run for design in trained}, samplers[0].brain
    runs = [pair for one in samplers for pair in zip(one.runs, one.signals, strict=True)]
    runs = [(run, signal) for run, signal in runs if run.name in names]
    marks = [fingerprints.mark_run(load_signal(signal.path), brain.voxels) for _, signal in runs]
    return _Source(Placement.of_runs([run for run, _ in runs]), brain.voxels, brain.affine, marks)


def _of_rows(sampler: RowSampler, first_map: Path | None, subjects: set[str]) -> _Source:
    labels, space = sampler.rows.labels, sampler.space
    chosen = np.isin(labels.subjects, list(subjects))
    chosen &= np.array(labels.roles.sides or [""]) != TEST
    rows = as_features(np.asarray(sampler.rows.X)[chosen])
    placement = Placement()
    if space and first_map:
        placement = Placement.of_map(open_image(first_map), space.name, subjects)
    mask, affine = (space.mask, space.affine) if space else (None, None)
    return _Source(placement, mask, affine, [fingerprints.mark_samples(rows)], rows)
