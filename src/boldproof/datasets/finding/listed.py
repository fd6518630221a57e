"""The runs of a study that lists them itself."""

from collections import Counter
from pathlib import Path

from boldproof.config.dataset import ListedDataset
from boldproof.datasets.reading.files import sidecar_of
from boldproof.datasets.runs import Source
from boldproof.names import file_stem


def find_listed_runs(dataset: ListedDataset) -> list[Source]:
    """Each subject's runs are numbered in the order of the list."""

    def locate(path: Path) -> Path:
        return (dataset.path.expanduser() / path.expanduser()).absolute()

    counts: Counter[str] = Counter()
    sources = []
    for run in dataset.runs:
        subject = run.subject.removeprefix("sub-")
        counts[subject] += 1
        sidecar = sidecar_of(locate(run.image))
        sources.append(
            Source(
                subject=subject,
                name=file_stem(sub=subject, run=f"{counts[subject]:02d}"),
                image=locate(run.image),
                events=locate(run.events),
                confounds=run.confounds and locate(run.confounds),
                mask=run.mask and locate(run.mask),
                space=dataset.space,
                sidecars=(sidecar,) if sidecar.exists() else (),
            )
        )
    return sorted(sources, key=lambda source: list(counts).index(source.subject))
