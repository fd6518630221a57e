"""The runs of a study that lists them itself."""

from boldproof.config.dataset import ListedDataset
from boldproof.datasets.reading.files import sidecar_of
from boldproof.datasets.runs import EventFiles, RunFiles
from boldproof.names import file_stem


def find_listed_runs(dataset: ListedDataset) -> list[RunFiles]:
    """Each subject's runs are numbered in the order of the list."""
    by_subject: dict[str, list[RunFiles]] = {}
    for run in dataset.runs:
        subject = run.subject.removeprefix("sub-")
        own = by_subject.setdefault(subject, [])
        sidecar = sidecar_of(dataset.locate(run.image))
        own.append(
            RunFiles(
                subject=subject,
                name=file_stem(sub=subject, run=f"{len(own) + 1:02d}"),
                image=dataset.locate(run.image),
                events=_locate_events(dataset, run.events),
                confounds=run.confounds and dataset.locate(run.confounds),
                mask=run.mask and dataset.locate(run.mask),
                space=dataset.space,
                sidecars=(sidecar,) if sidecar.exists() else (),
            )
        )
    return [files for own in by_subject.values() for files in own]


def _locate_events(dataset: ListedDataset, events: EventFiles) -> EventFiles:
    if isinstance(events, dict):
        return {condition: dataset.locate(file) for condition, file in events.items()}
    return dataset.locate(events)
