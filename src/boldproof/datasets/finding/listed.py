"""The runs of a study that lists them itself."""

from collections import Counter

from boldproof.config.dataset import ListedDataset
from boldproof.datasets.reading.files import sidecar_of
from boldproof.datasets.runs import RunFiles
from boldproof.names import file_stem


def find_listed_runs(dataset: ListedDataset) -> list[RunFiles]:
    """Each subject's runs are numbered in the order of the list."""
    counts: Counter[str] = Counter()
    sources = []
    for run in dataset.runs:
        subject = run.subject.removeprefix("sub-")
        counts[subject] += 1
        sidecar = sidecar_of(dataset.locate(run.image))
        sources.append(
            RunFiles(
                subject=subject,
                name=file_stem(sub=subject, run=f"{counts[subject]:02d}"),
                image=dataset.locate(run.image),
                events=dataset.locate(run.events),
                confounds=run.confounds and dataset.locate(run.confounds),
                mask=run.mask and dataset.locate(run.mask),
                space=dataset.space,
                sidecars=(sidecar,) if sidecar.exists() else (),
            )
        )
    return sorted(sources, key=lambda source: list(counts).index(source.subject))
