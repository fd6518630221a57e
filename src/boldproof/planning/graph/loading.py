"""The steps from an analysis's files to each subject's clean samples."""

from dataclasses import dataclass, replace
from pathlib import Path

from boldproof.analyses.analysis import Analysis, Decoder
from boldproof.config.target import Target
from boldproof.core.runs import by_subject
from boldproof.names import GROUP
from boldproof.planning.graph.batches import size_of
from boldproof.planning.steps import Batch, Steps
from boldproof.reading.files import on_disk
from boldproof.sources.samples import SampleSource
from boldproof.stages.behaviour import TabulateBehaviour
from boldproof.stages.load import LoadRows, LoadRun, MakeMask, Rows
from boldproof.stages.prepare import Prepare, Survey, Surveyed
from boldproof.stages.samplers import RowSampler, RunSampler, Sampler
from boldproof.stages.samples import Samples
from boldproof.stages.stage import Contribution, Size


@dataclass(frozen=True)
class Subject:
    """Data that is corrupted and cleaned in one step: a subject's runs, or a decoder's rows."""

    name: str
    sampler: Sampler
    size: Size
    clean: Samples
    survey: Surveyed


class Loading:
    """Analyses that read the same files in the same way get the same steps."""

    def __init__(self, analysis: Analysis, steps: Steps) -> None:
        self.surveys: dict[str, Surveyed] = {}
        self.files: dict[str, list[str]] = {}
        self._analysis, self._add = analysis, steps.add
        self._rows: Rows | None = None
        self._runs = by_subject(analysis.runs)

    def subjects(self, decoder: Decoder) -> list[Subject]:
        dataset = self._analysis.study.dataset
        if isinstance(dataset, SampleSource):
            return [self._load_rows(decoder, dataset)]
        return self._load_runs(decoder)

    def resampled(self, subject: Subject, target: Target) -> Subject:
        """The same runs, with their samples taken in another way, such as at another lag."""
        if target == self._analysis.study.target:
            return subject
        assert isinstance(subject.sampler, RunSampler), "Finished samples are taken as they are."
        sampler = replace(subject.sampler, target=target)
        clean = self._add(Prepare(sampler), subject.size, Batch({"sub": subject.name}))
        return replace(subject, sampler=sampler, clean=clean)

    def describe_behaviour(self) -> list[Contribution]:
        analysis = self._analysis
        if not analysis.behaviour:
            return []
        tabulating = TabulateBehaviour(analysis.name, analysis.behaviour)
        batch = Batch({"sub": GROUP, "analysis": analysis.name}, "behaviour")
        return [self._add(tabulating, size_of(analysis), batch)]

    def _load_rows(self, decoder: Decoder, dataset: SampleSource) -> Subject:
        analysis, files = self._analysis, []
        is_one_of_many = len(analysis.decoders) > 1
        if self._rows is None:
            files = on_disk(analysis.files)
            self._rows = self._add(
                LoadRows(dataset, analysis.study.target, analysis.study.partition, analysis.files),
                size_of(analysis, sum(one.n_samples for one in analysis.decoders)),
                Batch({"sub": GROUP if is_one_of_many else decoder.name}),
            )
        subject = decoder.name if is_one_of_many else None
        smoothing = analysis.study.preprocess.smoothing
        sampler = RowSampler(self._rows, subject, dataset.ordered, smoothing)
        return self._prepare(decoder.name, sampler, size_of(analysis, decoder.n_samples), files)

    def _load_runs(self, decoder: Decoder) -> list[Subject]:
        analysis, preprocess = self._analysis, self._analysis.study.preprocess
        runs = [run for subject in decoder.subjects for run in self._runs[subject]]
        signals = {
            run.name: self._add(
                LoadRun(run.image),
                size_of(analysis, runs=[run]),
                Batch({"sub": run.subject}),
                run=run.name,
            )
            for run in runs
        }
        masking = MakeMask.of(
            runs, list(signals.values()), preprocess.mask, runs[0].region, preprocess.voxel_size
        )
        mask = self._add(masking, size_of(analysis, runs=runs), Batch({"sub": decoder.name}))
        subjects = []
        for name in decoder.subjects:
            own = self._runs[name]
            sampler = RunSampler(
                # The anatomy is only a backdrop, so a new one refits nothing.
                runs=[run.model_copy(update={"anatomy": None}) for run in own],
                signals=[signals[run.name] for run in own],
                mask=mask,
                preprocess=preprocess,
                target=analysis.study.target,
                fit=analysis.behaviour.subjects[name] if analysis.behaviour else None,
            )
            size = size_of(analysis, sum(run.n_samples for run in own), own)
            files = on_disk(file for run in own for file in run.files)
            subjects.append(self._prepare(name, sampler, size, files, own[0].anatomy))
        return subjects

    def _prepare(
        self,
        name: str,
        sampler: Sampler,
        size: Size,
        files: list[Path],
        anatomy: Path | None = None,
    ) -> Subject:
        batch = Batch({"sub": name})
        clean = self._add(Prepare(sampler), size, batch)
        self.surveys[name] = self._add(Survey(sampler, clean, anatomy, files), size, batch)
        self.files[name] = [str(file) for file in files]
        return Subject(name, sampler, size, clean, self.surveys[name])
