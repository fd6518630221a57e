"""A first study file, written from what a BIDS folder holds."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from boldproof.config.inference import Inference
from boldproof.config.preprocess import Preprocess
from boldproof.core.remarks import Remarks
from boldproof.core.runs import RunFiles, is_template
from boldproof.errors import InputError, suggest
from boldproof.names import file_label
from boldproof.prepare.cleaning.presets import resolve_confounds
from boldproof.prepare.targets.hrf import PEAK
from boldproof.reading.events import read_events
from boldproof.reading.motion import read_confounds_file
from boldproof.reading.tables import plain
from boldproof.sources.bids.pipelines import is_fmripreps
from boldproof.sources.bids.selection import Ambiguous
from boldproof.sources.kinds.bids import BidsDataset
from boldproof.standalone.proposal.candidates import Candidate, find_candidates

FAVOURITES = ("fmriprep", "preproc", "MNI152NLin2009cAsym", "MNI", "T1w", "2")
"""Where several pipelines or versions of a run fit, the first with one of these in its name."""
RESERVED = ("null", "true", "false", "yes", "no", "on", "off")
Setting = str | tuple[str, ...]


@dataclass(frozen=True)
class Proposal:
    settings: Mapping[str, Setting]
    """Those of the dataset."""
    alternatives: Mapping[str, Sequence[str]]
    sources: Sequence[RunFiles]
    candidates: Sequence[Candidate]


def propose_study(folder: Path, *, column: str | None = None, **given: Setting | None) -> str:
    """Commented YAML. `given` holds any of the dataset's settings that are already chosen."""
    settings = {"path": str(folder)} | {key: value for key, value in given.items() if value}
    proposal = _explore(settings, {}, column)
    sections = (_dataset, _target, _preprocess, _testing, _analyses)
    return "\n".join("\n".join(section(proposal)) + "\n" for section in sections)


def _explore(
    settings: dict[str, Setting], alternatives: dict[str, Sequence[str]], column: str | None
) -> Proposal:
    """Where several things fit, takes the first that leads to something to decode."""
    try:
        sources = BidsDataset.model_validate(settings).find_runs(Remarks())
    except Ambiguous as open_choice:
        option, failures = open_choice.option, []
        for choice in sorted(open_choice.choices, key=_favour):
            others = [other for other in open_choice.choices if other != choice]
            try:
                return _explore(
                    settings | {option: choice}, alternatives | {option: others}, column
                )
            except InputError as error:
                failures.append(error)
        raise failures[0] from None
    return Proposal(settings, alternatives, sources, _candidates(sources, column))


def _favour(choice: str) -> list[bool]:
    return [favourite not in choice for favourite in FAVOURITES]


def _candidates(sources: Sequence[RunFiles], column: str | None) -> list[Candidate]:
    tables = [read_events(source.events) for source in sources]
    candidates = find_candidates([table for table in tables if len(table)])
    if not candidates:
        where = f" in files like {sources[0].events}" if sources else ""
        raise InputError(
            f"No column of the events has two or more values to tell apart{where}. "
            "Add one, such as trial_type."
        )
    if column and plain(column) not in (plain(candidate.column) for candidate in candidates):
        advice = suggest(column, (candidate.column for candidate in candidates))
        raise InputError(f"The events have no column '{column}' that could be decoded. {advice}")
    return sorted(candidates, key=lambda candidate: plain(candidate.column) != plain(column or ""))


def _dataset(proposal: Proposal) -> list[str]:
    sources = proposal.sources
    named = (re.search(r"_task-([^_]+)", source.name) for source in sources)
    tasks = list(dict.fromkeys(found[1] for found in named if found))
    settings = {**proposal.settings, **({"task": tuple(tasks)} if tasks else {})}
    subjects = list(dict.fromkeys(source.subject for source in sources))
    lines = [
        "# `boldproof check FILE` lists what this study will use; `boldproof run FILE` runs it.",
        f"output: {_value('results/' + file_label(tasks[0] if tasks else 'study'))}",
        "",
        _comment(
            f"Runs: {len(sources)}. Subjects: {len(subjects)}. First: {sources[0].image.name}"
        ),
        "dataset:",
        "  kind: bids",
    ]
    for key, value in settings.items():
        first, *more = (value,) if isinstance(value, str) else value
        line = f"  {key}: {_values(value) if more else _value(first)}"
        if others := proposal.alternatives.get(key):
            several = ", or a list of them" if key == "task" else ""
            line += "  " + _comment(f"or {', '.join(others)}{several}")
        lines.append(line)
    return [*lines, f"  # subject: {_values(subjects[:2])}  # to try it on a few first"]


def _target(proposal: Proposal) -> list[str]:
    chosen = proposal.candidates[0]
    lines = ["# The columns that could be decoded, with their ranges or each class's events:"]
    lines += [_comment(f"  {found.column}: {found.summary}") for found in proposal.candidates]
    lines += ["target:", f"  column: {_value(chosen.column)}"]
    if chosen.classes:
        lines.append(f"  classes: {_values(chosen.classes)}")
    else:
        lines.append(f"  kind: {chosen.kind}")
    lines.append("  samples: volume  # or block (each block's mean), or trial (each trial's beta)")
    if chosen.kind == "classes":
        lines.append(
            f"  lag: {PEAK:g}  # the response's delay in seconds; remove it with `samples: trial`"
        )
    return lines


def _preprocess(proposal: Proposal) -> list[str]:
    return [
        "preprocess:",
        f"  confounds: {_confounds(proposal.sources)}  # a preset, or a list of columns",
        "  # smoothing: 6",
        "  # mask: region.nii.gz",
    ]


def _confounds(sources: Sequence[RunFiles]) -> str:
    """What `auto` makes of the first subject's tables. Where that is in doubt, `check` will say."""
    if not any(source.confounds or is_fmripreps(source.image) for source in sources):
        return "none"
    first = (s.confounds for s in sources if s.confounds and s.subject == sources[0].subject)
    tables = (Remarks().attempt(read_confounds_file, path) for path in first)
    columns = [list(map(plain, table.names)) for table in tables if table]
    chosen = resolve_confounds(Preprocess(), columns).confounds
    return "auto" if chosen == "none" else str(chosen)


def _testing(proposal: Proposal) -> list[str]:
    n_runs = Counter(source.subject for source in proposal.sources)
    lines = []
    if len(n_runs) >= 4 and all(is_template(source.space) for source in proposal.sources):
        off = "# " if max(n_runs.values()) > 1 else ""
        lines.append(f"{off}cv: {{method: 2-lnso}}  # one decoder across subjects, two left out")
    return [
        *lines,
        f"inference: {{permutations: {Inference().permutations}}}",
        "scenarios:  # the errors to inject: `standard` for a battery, [] for decoding alone",
        "  - {name: thermal, error: thermal_noise}",
    ]


def _analyses(proposal: Proposal) -> list[str]:
    classes = proposal.candidates[0].classes or ()
    lines = [
        "# Variations of this study, which share its files and its report:",
        "# analyses:",
        "#   - {name: whole}",
        '#   - {name: regions, rois: {first: first.nii.gz, second: "sub-{subject}_second.nii.gz"}}',
        "#   - {name: spheres, searchlight: {radius: 6}}",
    ]
    if len(classes) > 2:
        lines.append(_comment(f"  - {{name: pair, target: {{classes: {_values(classes[:2])}}}}}"))
    return [*lines, "#   - {name: timecourse, lags: [0, 2, 4, 6, 8]}"] if classes else lines


def _value(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z/][A-Za-z0-9_./-]*", text) and text.lower() not in RESERVED
    return text if is_plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _values(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(_value, texts))}]"


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)
