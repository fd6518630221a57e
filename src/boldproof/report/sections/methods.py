"""What ran, in words for a paper and in full."""

import math
from collections.abc import Iterator

import yaml

from boldproof.report.blocks import Block, Code, Copyable, Folded, Table, Text
from boldproof.report.findings import Findings
from boldproof.report.methods import describe_study

TITLE, PLACE = "Methods", 50


def blocks(findings: Findings) -> Iterator[Block]:
    others = findings.provenance.analyses[1:] if findings.is_first else []
    if findings.is_first:
        yield Text(
            "This text was assembled from what ran, and you may copy it into a paper. Add how the "
            "data were acquired, and what was done to them before boldproof read them. The folder "
            "methods/ has it as Markdown, and as LaTeX with BibTeX."
        )
    else:
        yield Text(
            "This text describes this analysis alone. The first analysis’s Methods, and the folder "
            "methods/, cover the whole study."
        )
    methods = describe_study(
        findings, *(Findings.leading(findings.results, one.name) for one in others)
    )
    yield Copyable(list(methods.paragraphs.items()), list(map(str, methods.references)))
    if findings.is_first:
        versions = findings.provenance.versions.items()
        rows = [{"Software": name, "Version": version} for name, version in versions]
        yield Folded("Versions", [Table("versions", "As installed when the study ran.", rows)])
        study = _yaml(findings.provenance.study)
        yield Folded("The study file, with every default filled in", [Code(study)])
    options = {name: model.options for name, model in findings.all_models.items()}
    yield Folded("The models’ options", [Code(_yaml(options))])


def _yaml(content: object) -> str:
    """No line is folded, so that a path with spaces stays whole and its folders can be hidden."""
    return yaml.safe_dump(
        content, sort_keys=False, allow_unicode=True, default_flow_style=None, width=math.inf
    )
