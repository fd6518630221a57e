"""What ran, in words for a paper and in full."""

from collections.abc import Iterator

import yaml

from boldproof.report.blocks import Block, Code, Copyable, Folded, Table, Text
from boldproof.report.findings import Findings
from boldproof.report.prose import describe_study
from boldproof.report.prose.references import cited_in

TITLE, PLACE = "Methods", 50


def blocks(findings: Findings) -> Iterator[Block]:
    yield Text("This text was assembled from what ran. You may copy it into a paper as it stands.")
    paragraphs = describe_study(findings)
    yield Copyable(paragraphs, cited_in(" ".join(paragraphs)))
    versions = findings.provenance["versions"].items()
    rows = [{"Software": name, "Version": version} for name, version in versions]
    yield Folded("Versions", [Table("versions", "As installed when the study ran.", rows)])
    options = {name: model["all_options"] for name, model in findings.settings.items()}
    yield Folded("The study file, with every default filled in", [Code(_yaml(findings.study))])
    yield Folded("The models’ options", [Code(_yaml(options))])


def _yaml(content: object) -> str:
    return yaml.safe_dump(content, sort_keys=False, allow_unicode=True, default_flow_style=None)
