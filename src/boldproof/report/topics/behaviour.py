"""An analysis's model of choices, as the report speaks of it."""

from dataclasses import dataclass

from boldproof.names import GROUP
from boldproof.prose import quoted
from boldproof.results.folder import Results
from boldproof.results.provenance import Analysis, Behaviour, ChoiceFit
from boldproof.results.tables import ChoiceFitRow, ParameterRow

MODELS = {
    "delta": "the delta rule",
    "prospect": "prospect theory",
    "hyperbolic": "hyperbolic discounting",
}
VARIABLES = {
    ("delta", "value"): "the expected value of the chosen option",
    ("delta", "prediction_error"): "the prediction error",
    ("prospect", "value"): "the gamble’s subjective value",
    ("prospect", "chosen_value"): "the subjective value of the chosen option",
    ("prospect", "difference"): "the subjective value of the gamble less that of the alternative",
    ("hyperbolic", "value"): "the discounted value of the later option",
    ("hyperbolic", "chosen_value"): "the discounted value of the chosen option",
    ("hyperbolic", "difference"): "the discounted value of the later option less the sooner one’s",
}


@dataclass(frozen=True)
class Choices:
    analysis: str
    settings: Behaviour
    fit: ChoiceFit
    overall: ChoiceFitRow
    subjects: list[ChoiceFitRow]
    parameters: dict[str, list[ParameterRow]]

    @classmethod
    def of(cls, results: Results, analysis: Analysis) -> "Choices | None":
        if not ((settings := analysis.settings.target.behaviour) and analysis.behaviour):
            return None
        fits = results.rows(ChoiceFitRow, analysis=analysis.name)
        parameters: dict[str, list[ParameterRow]] = {}
        for row in results.rows(ParameterRow, analysis=analysis.name):
            parameters.setdefault(row.parameter, []).append(row)
        subjects = [row for row in fits if row.subject != GROUP]
        return cls(analysis.name, settings, analysis.behaviour, fits[0], subjects, parameters)

    @property
    def model(self) -> str:
        return MODELS.get(self.settings.model, f"the model {quoted(self.settings.model)}")

    @property
    def variable(self) -> str:
        name = self.settings.variable
        return VARIABLES.get((self.settings.model, name), f"the model’s variable {quoted(name)}")

    @property
    def flagged(self) -> list[ChoiceFitRow]:
        return [row for row in self.subjects if row.flags]

    @property
    def kind(self) -> tuple[str, list[str], float]:
        """The same for analyses that fitted the same model, and only decode other variables."""
        return self.settings.model, list(self.parameters), self.overall.log_evidence


def in_words(parameter: str) -> str:
    return parameter.replace("_", " ")
