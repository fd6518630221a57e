"""The runs of a study that lists them itself."""

import os

from boldproof.config.dataset import ListedDataset
from boldproof.core.runs import EventFiles, RunFiles
from boldproof.names import file_stem
from boldproof.reading.files import sidecar_of, with_afni_suffix


def find_listed_runs(dataset: ListedDataset) -> list[RunFiles]:
    """Each subject's runs are numbered in the order of the list."""
    by_subject: dict[str, list[RunFiles]] = {}
    for run in dataset.runs:
        subject = run.subject.removeprefix("sub-")
        own = by_subject.setdefault(subject, [])
        image = with_afni_suffix(dataset.locate(run.image))
        sidecar = sidecar_of(image)
        own.append(
            RunFiles(
                subject=subject,
                name=file_stem(sub=subject, run=f"{len(own) + 1:02d}"),
                image=image,
                events=_locate_events(dataset, run.events),
                confounds=run.confounds and dataset.locate(run.confounds),
                mask=run.mask and with_afni_suffix(dataset.locate(run.mask)),
                space=dataset.space,
                sidecars=(sidecar,) if os.path.lexists(sidecar) else (),
            )
        )
    return [files for own in by_subject.values() for files in own]


def _locate_events(dataset: ListedDataset, events: EventFiles) -> EventFiles:
    if isinstance(events, dict):
        return {condition: dataset.locate(file) for condition, file in events.items()}
    return dataset.locate(events)
