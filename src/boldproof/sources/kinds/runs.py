"""The runs of a study that lists them itself."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from boldproof.config.base import Settings, UserPath
from boldproof.config.dataset import Checks, Labels, RepetitionTime
from boldproof.core.remarks import Remarks
from boldproof.core.runs import EventFiles, Logged, RunFiles
from boldproof.errors import InputError
from boldproof.names import PARTICIPANTS, file_stem
from boldproof.reading.files import sidecar_of, with_afni_suffix
from boldproof.sources.bids.selection import EXCLUDED, is_excluded, require_exclusions_fit
from boldproof.sources.source import Inventory, Request, Source


class ListedRun(Settings):
    """One 4-D image and its tables."""

    image: UserPath
    """A 4-D image: NIfTI, Analyze or AFNI's `.HEAD`."""
    events: UserPath | Annotated[dict[str, UserPath], Field(min_length=1)] | None = None
    """A table with `onset` and `duration` in seconds, and the column to decode. Or one file a
    condition, such as `{face: face.txt, house: house.txt}`, with FSL's three columns: onset,
    duration and weight. Only `boldproof apply` can do without it."""
    subject: str = "01"
    """Letters and digits that name the subject."""
    confounds: UserPath | None = None
    """A table with one row a volume, or the motion parameters of SPM (`rp_*.txt`), FSL (`*.par`)
    or AFNI (`*.1D`)."""
    mask: UserPath | None = None
    """A brain mask."""

    @property
    def files(self) -> list[Path]:
        conditions = self.events.values() if isinstance(self.events, dict) else ()
        return [*(value for _, value in self if isinstance(value, Path)), *conditions]


class ListedDataset(Source):
    """A plain list of runs, for studies that are not in BIDS."""

    kind: Literal["runs"] = "runs"
    runs: Annotated[tuple[ListedRun, ...], Field(min_length=1)]
    """The runs, each subject's in the order they were acquired."""
    path: UserPath = Path()
    """The folder at which the runs' relative paths start."""
    tr: RepetitionTime | None = None
    """The repetition time in seconds; by default from a `.json` beside the image, or its header."""
    start_time: float | None = None
    """The time of the first volume on the events' clock, such as the reference time of
    slice-timing correction; by default `StartTime` from a `.json` beside the image, or 0."""
    space: str | None = None
    """The name of the images' space, such as `MNI152NLin2009cAsym`."""
    exclude: Labels = ()
    """Runs to leave out, by the names that `check` gives them, such as `sub-01_run-02`."""
    checked: Checks = ()
    """What you have checked yourself, so that signs against it do not stop the study: the
    `alignment` of runs and regions, or the `timing` of events."""

    def take_inventory(self, request: Request) -> Inventory:
        from boldproof.sources.checking.inventory import check_runs

        remarks, people = Remarks(), self.path / PARTICIPANTS
        return check_runs(self.find_runs(remarks), request, remarks, people, self._logged)

    def _logged(self) -> list[Logged]:
        runs = self.model_copy(update={"exclude": ()}).find_runs(Remarks())
        return [Logged(run.subject, run.name, run.events) for run in runs]

    def watched_paths(self) -> list[Path]:
        files = [self._locate(file) for run in self.runs for file in run.files]
        return [*files, *map(sidecar_of, files), self.path / PARTICIPANTS]

    def find_runs(self, remarks: Remarks, stand_in: Path | None = None) -> list[RunFiles]:
        """Each subject's are numbered in the order of the list. `stand_in` serves for no events."""
        by_subject: dict[str, list[RunFiles]] = {}
        for run in self.runs:
            subject = run.subject.removeprefix("sub-")
            own = by_subject.setdefault(subject, [])
            own.append(self._files_of(run, subject, len(own) + 1, stand_in))
        runs = [run for own in by_subject.values() for run in own]
        entities = [(run.name, dict(re.findall(r"([a-z]+)-([^_]+)", run.name))) for run in runs]
        require_exclusions_fit(self.exclude, entities)
        excluded = {name for name, own in entities if is_excluded(own, self.exclude)}
        remarks.dropped += [(name, EXCLUDED) for name in sorted(excluded)]
        return [run for run in runs if run.name not in excluded]

    def _files_of(
        self, run: ListedRun, subject: str, number: int, stand_in: Path | None
    ) -> RunFiles:
        if not (events := self._locate_events(run.events) if run.events else stand_in):
            raise InputError(f"dataset.runs: {run.image} has no `events`. Give its table.")
        image = with_afni_suffix(self._locate(run.image))
        sidecar = sidecar_of(image)
        return RunFiles(
            subject=subject,
            name=file_stem(sub=subject, run=f"{number:02d}"),
            image=image,
            events=events,
            confounds=run.confounds and self._locate(run.confounds),
            mask=run.mask and with_afni_suffix(self._locate(run.mask)),
            space=self.space,
            sidecars=(sidecar,) if os.path.lexists(sidecar) else (),
            tr=self.tr,
            start_time=self.start_time,
            checked=self.checked,
        )

    def _locate_events(self, events: EventFiles) -> EventFiles:
        if isinstance(events, dict):
            return {condition: self._locate(file) for condition, file in events.items()}
        return self._locate(events)

    def _locate(self, file: Path) -> Path:
        return (self.path / file).absolute()
