"""One analysis, ROI and lag as the report speaks of it."""

import copy
from collections import Counter
from dataclasses import replace
from functools import cached_property
from string import Template

from boldproof.names import CLEAN, CONTROL, GROUP, mapped_classes
from boldproof.prose import listing, quoted
from boldproof.report import wording
from boldproof.report.family import Family, Place, in_words, place_of
from boldproof.report.terms import OF_A_DECODER, OF_A_SEARCHLIGHT
from boldproof.results.details import CleanData, Quality, Score
from boldproof.results.folder import Results, View
from boldproof.results.provenance import Run, Topic
from boldproof.results.tables import ConditionRow, SummaryRow


class Findings(View):
    """The first model and the first metric lead, because they were chosen before any score."""

    def __init__(
        self,
        results: Results,
        analysis: str | None = None,
        roi: str | None = None,
        lag: float | None = None,
        family: Family | None = None,
    ) -> None:
        super().__init__(results, analysis, roi, lag)
        place = self.selection.roi, self.selection.lag
        self.family = family or Family.of(results, self.analysis)
        """All the analysis's ROIs and lags, unless it is as good as undivided."""
        self.place = in_words(place)
        """Which ROI and lag this is, such as `in “ffa”`."""
        left_out = self.family.left_out.get(self.selection.roi, []) if self.family else []
        self.lacking = {row.subject for row in left_out}
        """The subjects in whom this ROI is empty or tiny."""
        self.decoders = [one for one in self.analysis.decoders if one.name not in self.lacking]
        self.settings = self.analysis.settings
        self.runs, self.space = self.runs_of(self.analysis.name), self.provenance.space
        self.method = self.provenance.method
        self.metric, self.fdr = self.settings.metrics[0], self.settings.inference.fdr
        self.classes = list(self.settings.target.classes or ())
        self.searchlight = self.analysis.searchlight
        self.terms = OF_A_SEARCHLIGHT if self.searchlight else OF_A_DECODER
        self.outputs = mapped_classes([] if self.searchlight else self.classes)
        """The classes that have a map of their own."""
        self.subjects = [name for decoder in self.analysis.decoders for name in decoder.subjects]
        self.members = [
            decoder.name for decoder in self.decoders if len(self.analysis.decoders) > 1
        ]
        """The subjects of a group that were decoded one by one."""
        self.left_out = [decoder.name for decoder in self.decoders if not decoder.in_group]
        """Those of them who have no valid null, and are in none of the group's results."""
        self.in_group = [decoder for decoder in self.decoders if decoder.in_group]
        self.example = (self.in_group or self.decoders)[0].name
        """Whose folds are shown, where a summary of subjects has none."""
        self.all_models = {model.name: model for model in self.analysis.models}
        self.models = [name for name in self.all_models if name != CONTROL]
        self.has_control = CONTROL in self.all_models
        self.is_brain = self.provenance.is_brain
        self.is_simulated = self.provenance.dataset == "simulated"
        self.feature = "voxel" if self.is_brain else "feature"
        self.target = self.settings.target.name or "y"

    @classmethod
    def leading(cls, results: Results, analysis: str) -> "Findings":
        """Of the analysis's best ROI and lag, with those that pass the corrected test first."""
        family = Family.of(results, results.analysis(analysis))
        place = place_of(family.ranked[0]) if family and family.ranked else (None, None)
        return cls(results, analysis, *place, family)

    def at(self, place: Place) -> "Findings":
        return Findings(self.results, self.analysis.name, *place, self.family)

    def without_roi(self, lag: float | None = None) -> "Findings":
        """For finding the maps that cover the whole mask, at a lag or of the whole analysis."""
        whole = copy.copy(self)
        whole.selection = replace(self.selection, roi=None, lag=lag)
        return whole

    @property
    def is_first(self) -> bool:
        """Whether its analysis is the one that opens the report."""
        return self.analysis is self.provenance.analyses[0]

    @property
    def is_mni(self) -> bool:
        return (self.space or "").upper().startswith("MNI152") or self.space == "MNI"

    @property
    def control_inputs(self) -> str:
        has_motion = any(run.controls for run in self.runs)
        inputs = ["the covariates"] * bool(self.analysis.covariates) + ["head motion"] * has_motion
        return listing(inputs + ["the global signal"] * bool(self.runs))

    @property
    def covariate_names(self) -> str:
        return listing(quoted(one.name) for one in self.analysis.covariates)

    @property
    def permutations(self) -> dict[str, int]:
        """Of the clean data, by model."""
        return {name: model.permutations for name, model in self.all_models.items()}

    @property
    def has_pattern(self) -> bool:
        return bool(self.find_map("pattern", subject=self.example, class_name=self.outputs[0]))

    @property
    def has_predictions(self) -> bool:
        """Parcels and spheres keep only their scores."""
        return not (self.analysis.has_parcels or self.searchlight)

    @property
    def map_name(self) -> str:
        """What `Brain.pattern` holds, for a colour bar."""
        if not self.searchlight:
            return "Pattern (r)"
        side = "above" if self.score().greater_is_better else "below"
        return f"{wording.metric_label(self.metric)} {side} chance"

    @property
    def has_lone_runs(self) -> bool:
        """Whether some decoder had only one fMRI run, which its folds then cut into stretches."""
        runs = Counter(run.subject for run in self.runs)
        return any(sum(runs[name] for name in decoder.subjects) == 1 for decoder in self.decoders)

    def meanings(self, class_name: str | None = None) -> tuple[str, str]:
        """What higher signal goes with, in positive and in negative regions."""
        if len(self.outputs) > 1:
            return class_name or "the class", "the other classes"
        if self.classes:
            return self.classes[0], self.classes[1]
        return f"high {self.target}", f"low {self.target}"

    def clean(self, subject: str = "", model: str = "", metric: str = "") -> SummaryRow | None:
        """A row of the summary on clean data, by default the leading one."""
        key = (subject or self.subject, model or self.model, metric or self.metric)
        return self._clean_rows.get(key)

    @cached_property
    def _clean_rows(self) -> dict[tuple[str, str, str], SummaryRow]:
        rows = self.rows(SummaryRow, scenario=CLEAN)
        return {(row.subject, row.model, row.metric): row for row in rows}

    def score(self, model: str = "", subject: str = "") -> Score:
        """Among several ROIs or lags its p-value is the corrected one, for every verdict."""
        score = self.stored_score(self.metric, subject, model)
        row = self.clean(subject, model)
        return replace(score, p_value=self.p(row)) if row and self.family else score

    def evidence(self, subject: str = "") -> Score:
        """What tells whether the first model decodes: its score, or a searchlight's best one."""
        if self.searchlight:
            return self.details(subject).best_sphere[self.metric]
        return self.score(subject=subject)

    def p(self, row: SummaryRow) -> float:
        """The p-value to judge by. The control sees no ROI, so only lags correct its own."""
        if self.searchlight and row.model != CONTROL:
            return row.p_corrected
        is_alone = row.model == CONTROL and len(self.analysis.lags) < 2
        return row.p_value if self.family is None or is_alone else self.family.p(row)

    def whose(self, subject: str) -> str:
        return "the group" if subject == GROUP else f"subject {subject}"

    def naming(self, subject: str, lead: str = ", ") -> str:
        """`lead` and whose a figure is, or nothing where the study has only one decoder."""
        return lead + self.whose(subject) if self.members else ""

    def runs_of(self, analysis: str) -> list[Run]:
        """Those that it used. Results of format 1 have no table of them, and one analysis."""
        table = self.results.tables["runs"]
        used = set(table.run[table.analysis == analysis])
        return [run for run in self.provenance.runs if run.name in used or not used]

    def fill_in(self, stored: str, **words: str) -> str:
        """One of the sentences in `method`, for this study."""
        return Template(stored).safe_substitute(words, feature=self.feature, held_out=self.held_out)

    @cached_property
    def data(self) -> dict[str, CleanData]:
        names = self.subjects if self.runs else [decoder.name for decoder in self.analysis.decoders]
        return {name: self.clean_data(name) for name in names}

    @cached_property
    def quality(self) -> dict[str, Quality]:
        """Of each subject that has fMRI runs."""
        return {name: data.quality for name, data in self.data.items() if data.quality}

    @property
    def n_samples(self) -> int:
        cv = self.settings.cv
        if self.lacking or not self.has_predictions or cv.train or cv.test:
            # No predictions cover them all.
            return sum(decoder.n_samples for decoder in self.analysis.decoders)
        found = self.details().predictions
        others = sum(decoder.n_samples for decoder in self.decoders if not decoder.in_group)
        return others + (int(found.confusion.sum()) if self.classes else len(found.true))

    @property
    def n_features(self) -> str:
        """A range, where subjects differ."""
        return wording.extremes((data.n_features for data in self.data.values()), "{:,}".format)

    @property
    def held_out(self) -> str:
        """What a score's interval is taken over."""
        return "subjects" if len(self.subjects) > 1 else "held-out runs"

    @cached_property
    def clean_condition(self) -> ConditionRow:
        return self.rows(ConditionRow, subject=self.subject, model=self.model, scenario=CLEAN)[0]

    def notes(self, answer: Topic | None) -> list[str]:
        """Those that bear on this answer or, given None, on none."""
        return [note.text for note in self.analysis.notes if note.answer == answer]

    def warnings(self, model: str = "") -> dict[str, list[tuple[str, str]]]:
        """Each warning from a model's fits, with its subjects and scenarios."""
        found: dict[str, list[tuple[str, str]]] = {}
        for decoder in self.decoders:
            for text, scenarios in self.details(decoder.name, model).warnings.items():
                found.setdefault(text, []).extend((decoder.name, name) for name in scenarios)
        return found
