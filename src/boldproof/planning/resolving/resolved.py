"""A study with every choice made and every input identified: all that its steps are built from."""

from pathlib import Path

from pydantic import BaseModel

from boldproof.analyses.analysis import Analysis
from boldproof.config.study import Study
from boldproof.core.remarks import Note
from boldproof.core.runs import Run


class Resolved(BaseModel):
    study: Study
    """If it lists no analyses, it is that of its one analysis."""
    analyses: list[Analysis]
    stamps: dict[str, str] = {}
    """For each stage's module, user's file and import path: a string that changes when it does."""

    @property
    def runs(self) -> list[Run]:
        """Those that any analysis uses, as the first of them sees each."""
        runs: dict[str, Run] = {}
        for run in (run for analysis in self.analyses for run in analysis.runs):
            runs.setdefault(run.name, run)
        return list(runs.values())

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for analysis in self.analyses for file in analysis.files))

    @property
    def kind_files(self) -> list[Path]:
        return list(dict.fromkeys(file for one in self.analyses for file in one.kind_files))

    @property
    def dropped(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(item for analysis in self.analyses for item in analysis.dropped))

    @property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys(note for analysis in self.analyses for note in analysis.notes))

    @property
    def most_decoders(self) -> int:
        return max(len(analysis.decoders) for analysis in self.analyses)
