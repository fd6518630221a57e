"""The tables of a fitted model of choices: its parameters, its fit and its latent variables."""

from collections.abc import Iterator

from boldproof.prepare.behaviour.fitted import StudyFit, SubjectFit
from boldproof.results.tables import ChoiceFitRow, ChoiceRow, ParameterRow, Row, by_table
from boldproof.stages.stage import Contribution, Cost, Size, Stage


class TabulateBehaviour(Stage[Contribution]):
    rule = "summarise"

    analysis: str
    fit: StudyFit

    def run(self) -> Contribution:
        return Contribution(by_table(self._rows(), analysis=self.analysis), {})

    def cost(self, size: Size) -> Cost:
        n_choices = sum(len(own.columns["choice"]) for own in self.fit.subjects.values())
        return Cost(5e-5 * n_choices, 5e3 * n_choices, 1e3 * n_choices)

    @property
    def code(self) -> list[str]:
        return self.fit.settings.code

    def _rows(self) -> Iterator[Row]:
        for subject, quality in self.fit.quality.items():
            yield ChoiceFitRow(subject=subject, **quality.model_dump())
        for subject, own in self.fit.subjects.items():
            for name, estimate in own.estimates.items():
                numbers = estimate.model_dump(exclude={"scale"})
                yield ParameterRow(subject=subject, parameter=name, **numbers)
            yield from _trials(subject, own)


def _trials(subject: str, fit: SubjectFit) -> Iterator[ChoiceRow]:
    options, probabilities = list(fit.settings.choices or ()), fit.probabilities()
    events = [(run.name, *at) for run in fit.runs for at in zip(run.rows, run.onsets, strict=True)]
    for variable, values in fit.variables().items():
        for k, (run, row, onset) in enumerate(events):
            yield ChoiceRow(
                subject=subject,
                run=run,
                event=row,
                onset=onset,
                choice=options[int(fit.columns["choice"][k] or 0)],
                probability=float(probabilities[k]),
                variable=variable,
                value=float(values[k]),
            )
