"""A results folder as the report sees it: which subject, model and metric lead."""

from collections import Counter
from functools import cached_property
from typing import Any

import pandas as pd

from boldproof.inference.scoring.evaluation import Evaluation
from boldproof.names import CLEAN, CONTROL, GROUP, mapped_classes
from boldproof.report import wording
from boldproof.results.folder import Results


def select(table: pd.DataFrame, **wanted: object) -> pd.DataFrame:
    for column, value in wanted.items():
        table = table[table[column] == value]
    return table


class Findings:
    """The first model and the first metric lead, because they were chosen before any score."""

    def __init__(self, results: Results) -> None:
        self.results, self.provenance = results, results.provenance
        self.study: dict[str, Any] = self.provenance["study"]
        self.subject, self.model = results.subject, results.model
        self.metric: str = self.study["metrics"][0]
        self.classes: list[str] = self.study["target"]["classes"] or []
        self.fdr: float = self.study["inference"]["fdr"]
        self.runs: list[dict[str, Any]] = self.provenance["runs"]
        self.units: list[dict[str, Any]] = self.provenance["units"]
        self.subjects: list[str] = [name for unit in self.units for name in unit["subjects"]]
        self.members: list[str] = [unit["name"] for unit in self.units if len(self.units) > 1]
        """The subjects of a group that were decoded one by one."""
        self.example: str = self.units[0]["name"]
        """Whose folds are shown, where a summary of subjects has none."""
        self.settings = {model["name"]: model for model in self.provenance["models"]}
        self.models = [name for name in self.settings if name != CONTROL]
        self.has_control = CONTROL in self.settings
        self.is_brain = self.study["dataset"]["kind"] != "arrays"
        self._clean = select(results.summary, scenario=CLEAN).set_index(
            ["subject", "model", "metric"]
        )

    @property
    def outputs(self) -> list[str | None]:
        """The classes that have a map of their own."""
        return mapped_classes(self.classes)

    @property
    def space(self) -> str | None:
        return self.runs[0]["space"] if self.runs else self.study["dataset"].get("space")

    @property
    def is_mni(self) -> bool:
        return (self.space or "").upper().startswith("MNI152") or self.space == "MNI"

    @property
    def feature(self) -> str:
        return "voxel" if self.is_brain else "feature"

    @property
    def target(self) -> str:
        return self.study["target"]["column"] or self.study["target"]["function"] or "y"

    @property
    def control_inputs(self) -> str:
        has_motion = any(run["controls"] for run in self.runs)
        return "head motion and the global signal" if has_motion else "the global signal"

    @property
    def permutations(self) -> dict[str, int]:
        """Of the clean data, by model."""
        return {name: model["permutations"] for name, model in self.settings.items()}

    @property
    def has_pattern(self) -> bool:
        which = {"subject": self.example, "class_name": self.outputs[0]}
        return self.results.find_map("pattern", **which) is not None

    @property
    def has_lone_runs(self) -> bool:
        """Whether some decoder had only one fMRI run, which its folds then cut into stretches."""
        runs = Counter(run["subject"] for run in self.runs)
        return any(sum(runs[name] for name in unit["subjects"]) == 1 for unit in self.units)

    def meanings(self, class_name: str | None = None) -> tuple[str, str]:
        """What higher signal goes with, in positive and in negative regions."""
        if len(self.outputs) > 1:
            return class_name or "the class", "the other classes"
        if self.classes:
            return self.classes[0], self.classes[1]
        return f"high {self.target}", f"low {self.target}"

    def clean(self, subject: str = "", model: str = "", metric: str = "") -> pd.Series | None:
        """A row of the summary on clean data, by default the leading one."""
        key = (subject or self.subject, model or self.model, metric or self.metric)
        return self._clean.loc[key] if key in self._clean.index else None

    def evaluation(self, model: str = "", subject: str = "") -> Evaluation:
        scores = self.details("scores", subject, model)
        return Evaluation(**scores[self.metric])

    def details(self, key: str, subject: str = "", model: str = "") -> Any:
        return self.results.details(subject or self.subject, model or self.model, key)[key]

    def whose(self, subject: str) -> str:
        return "the group" if subject == GROUP else f"subject {subject}"

    def naming(self, subject: str, lead: str = ", ") -> str:
        """`lead` and whose a figure is, or nothing where the study has only one decoder."""
        return lead + self.whose(subject) if self.members else ""

    @cached_property
    def data(self) -> dict[str, dict[str, Any]]:
        """What the survey of the clean data saved, by subject."""
        names = self.subjects if self.runs else [unit["name"] for unit in self.units]
        return {name: self.results.data(name) for name in names}

    @cached_property
    def predictions(self) -> dict[str, Any]:
        return self.details("predictions")

    @property
    def n_samples(self) -> int:
        found = self.predictions
        return int(found["confusion"].sum()) if self.classes else len(found["true"])

    @property
    def n_features(self) -> str:
        """A range, where subjects differ."""
        return wording.extremes((data["n_features"] for data in self.data.values()), "{:,}".format)

    @property
    def held_out(self) -> str:
        """What a score's interval is taken over."""
        return "subjects" if len(self.subjects) > 1 else "held-out runs"

    @cached_property
    def quality(self) -> pd.Series:
        """The clean data's `tsnr`, `fd` and `dvars`."""
        wanted = {"subject": self.subject, "model": self.model, "scenario": CLEAN}
        return select(self.results.conditions, **wanted).iloc[0]

    def warnings(self, model: str = "") -> dict[str, list[tuple[str, str]]]:
        """Each warning from a model's fits, with its subjects and scenarios."""
        found: dict[str, list[tuple[str, str]]] = {}
        for unit in self.units:
            for text, scenarios in self.details("warnings", unit["name"], model).items():
                found.setdefault(text, []).extend((unit["name"], name) for name in scenarios)
        return found

    def clean_warnings(self, *, about_maps: bool) -> list[str]:
        """The leading model's, from clean data: those about its maps alone, or the rest."""
        found: dict[str, None] = {}
        for unit in self.units:
            of_maps = self.results.map_warnings(unit["name"], self.model)
            for text, scenarios in self.details("warnings", unit["name"]).items():
                if CLEAN in scenarios and (text in of_maps) == about_maps:
                    found[text] = None
        return list(found)
