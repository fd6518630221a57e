"""`boldproof.load_decoder`: a saved decoder, for images and arrays that are at hand."""

import math
import os
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from boldproof.api.datasets import file_of, images_among, write_dataset
from boldproof.applying.dataset import decide
from boldproof.applying.decided import Decided, predicted
from boldproof.applying.rows import decide_features, decide_volumes
from boldproof.applying.settings import prepared_alike
from boldproof.config.study import parse_study
from boldproof.core.remarks import Remarks
from boldproof.errors import InputError
from boldproof.files import absolute
from boldproof.prepare.rows import as_features
from boldproof.reading.events import read_events
from boldproof.reading.nifti import open_image
from boldproof.results.tables import MISSING
from boldproof.saved.file import DecoderFile
from boldproof.sources.checking.spaces import named_space
from boldproof.threads import one_blas_thread
from boldproof.types import AnyArray, Floats

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class SavedDecoder(DecoderFile):
    """A linear decoder that was trained on all of a study's data.

    A prepared sample's decision values are `weights @ sample + intercept`. It also has `classes`,
    and the `mask` and `affine` of its features.
    """

    def __repr__(self) -> str:
        what = ", ".join(self.classes) or "a continuous value"
        return f"<Decoder of {what}, from {self.weights.shape[1]:,} features>"

    def predict(self, images: Any, **how: Any) -> AnyArray:
        """Each sample's class, by name, or its value. It takes `decision_function`'s arguments.

        A volume or event that gave no sample has `n/a`, or NaN.
        """
        decisions = self.decision_function(images, **how)
        decisions = decisions.reshape(len(decisions), -1)
        found = predicted(decisions, self.classes)
        return np.where(np.isnan(decisions[:, 0]), MISSING, found) if self.classes else found

    def decision_function(
        self,
        images: Any,
        *,
        space: str | None = None,
        same_space: bool = False,
        tr: float | None = None,
        confounds: AnyPath | None = None,
        events: AnyPath | None = None,
    ) -> Floats:
        """A value for each sample or, with more than two classes, for each sample and class.

        Of two classes, positive means the first. Images are resampled, smoothed and cleaned as the
        decoder's own were. An array of samples × features is taken to be prepared already.

        Args:
            images: For a decoder of maps, an image, its path or a list of them. For a decoder of
                fMRI runs, one run as a 4-D image or its path. Each volume is a sample.
            space: The images' space, such as `MNI152NLin2009cAsym`, unless their names give it.
            same_space: Take them to be in the decoder's space, whatever names and headers say.
            tr: A run's repetition time in seconds, if its header lacks it.
            confounds: The path of a run's confounds table, or `none` to remove none.
            events: The path of a run's events. A decoder of trials or blocks then gives one value
                for each of its rows.
        """
        given = images_among(images)
        if not (given and self.description.is_of_runs) and (tr or confounds or events):
            raise InputError("tr, confounds and events are for an fMRI run. Leave them out.")
        if not given:
            decisions = self._of_array(np.asarray(images))
        else:
            name = given[0].get_filename() if hasattr(given[0], "get_filename") else given[0]
            space = space or named_space(Path(name or ""))
            if not same_space:
                self._require_subject(Path(name or ""))
            with tempfile.TemporaryDirectory() as scratch:
                (folder := Path(scratch, "images")).mkdir()
                files = [file_of(folder, image, f"images[{k}]") for k, image in enumerate(given)]
                try:
                    if self.description.is_of_runs:
                        run = {"image": files[0], "confounds": confounds, "events": events}
                        decisions = self._of_run(files, run, tr, space, same_space, folder)
                    else:
                        decisions = self._of_maps(files, space, same_space, folder)
                except InputError as error:
                    message = str(error).replace(f"{folder}{os.sep}", "")
                    raise InputError(message.replace("dataset.tr", "tr")) from None
        return decisions if len(self.classes) > 2 else decisions[:, 0]

    def _require_subject(self, path: Path) -> None:
        """An image is taken for the decoder's own subject's, unless its name says otherwise."""
        trained, named = self.description.placement, re.search(r"sub-([a-zA-Z0-9]+)", path.name)
        if named and trained.subject:
            trained.require(replace(trained, subject=named[1]), is_on_grid=True, what=str(path))

    def _of_array(self, X: AnyArray) -> Floats:
        grid = None if self.description.is_of_runs else self.brain
        if X.dtype.kind not in "biufU" or not X.size or X.ndim < 1 + (X.dtype.kind != "U"):
            raise InputError("Give images, their paths, or an array with one row a sample.")
        if X.ndim > 2 and self.brain:
            if not grid or (*X.shape[1:], 1)[:3] != grid.mask.shape or X.ndim > 4:
                raise InputError(
                    f"An array of shape {X.shape} does not say where its voxels lie. Give it as "
                    "an image: nibabel.Nifti1Image(x_y_z_samples, affine)."
                )
            volumes = enumerate(X.reshape(-1, *grid.mask.shape).astype(np.float32))
            return decide_volumes(self, volumes, grid.affine, ["the array"] * len(X)).decisions
        return decide_features(self, as_features(X), "The array")

    def _of_maps(
        self, files: list[Path], space: str | None, same_space: bool, folder: Path
    ) -> Floats:
        n = sum(math.prod(open_image(file).shape[3:]) for file in files)
        dataset = write_dataset(folder, files, None, {"y": np.arange(n)}) | {"space": space}
        return self._decide({"dataset": dataset}, same_space, folder).decisions

    def _of_run(
        self,
        files: list[Path],
        run: dict[str, Any],
        tr: float | None,
        space: str | None,
        same_space: bool,
        folder: Path,
    ) -> Floats:
        if len(files) > 1:
            raise InputError(
                "This decoder was trained on fMRI runs. Give it one 4-D image at a time."
            )
        cleaning, preprocess = self.description.preprocess, {}
        if run["confounds"] == "none":
            run["confounds"], preprocess = None, {"confounds": "none"}
        elif not run["confounds"] and cleaning["confounds"] != "none":
            raise InputError(
                f"The decoder was trained with confounds removed ({cleaning['confounds']}). Give "
                "this run's table as confounds=PATH, or say confounds='none'."
            )
        run = {key: path for key, path in run.items() if path}
        run["subject"] = self.description.placement.subject or "01"
        dataset = {"kind": "runs", "runs": [run], "tr": tr, "space": space}
        part = self._decide({"dataset": dataset, "preprocess": preprocess}, same_space, folder)
        if part.places[0]["volume"] is None:
            key, n = "event", len(read_events(absolute(Path(run["events"]))))
        else:
            key, n = "volume", open_image(files[0]).shape[3]
        decisions = np.full((n, len(self.weights)), np.nan)
        decisions[[place[key] for place in part.places]] = part.decisions
        return decisions

    def _decide(self, settings: dict[str, Any], same_space: bool, folder: Path) -> Decided:
        study = prepared_alike(parse_study(settings), self, remarks := Remarks())
        with one_blas_thread():
            (part,) = decide(self, study, None, same_space, remarks, folder.with_name("work"))
        return part


def load_decoder(path: AnyPath) -> SavedDecoder:
    """The decoder in a `*_decoder.npz`, which a linear model with `save: true` writes."""
    return SavedDecoder.read(absolute(Path(path)))
