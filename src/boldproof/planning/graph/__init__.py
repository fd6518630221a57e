"""The steps of a study, and which of them reads which.

`loading` leads from the files to each subject's samples, and `decoding` from those to an analysis's
summaries, in the `batches` of conditions that share jobs. Here the analyses take turns, any further
stages join in, and all is published.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from itertools import zip_longest

from boldproof import stages
from boldproof.analyses.masks import atlas_files
from boldproof.names import GROUP
from boldproof.planning.graph.batches import refuse_oversize, size_of
from boldproof.planning.graph.decoding import Decoding
from boldproof.planning.provenance import provenance_of
from boldproof.planning.record import users_code_stamps
from boldproof.planning.resolving.resolved import Resolved
from boldproof.planning.steps import Batch, Steps
from boldproof.stages.decoded import Decoded
from boldproof.stages.publish import Publish
from boldproof.stages.report import Report
from boldproof.stages.stage import Contribution

# Many subjects spread over the cores by themselves, so their jobs may be longer.
JOB_SECONDS_PER_SUBJECT, LONGEST_JOB = 9, 1800


def plan_steps(resolved: Resolved) -> Steps:
    """The last two publish the results and draw the report."""
    refuse_oversize(resolved)
    seconds = min(JOB_SECONDS_PER_SUBJECT * resolved.most_decoders, LONGEST_JOB)
    steps = Steps(resolved.study.output, resolved.stamps, seconds)
    analyses = [Decoding(analysis, steps) for analysis in resolved.analyses]
    for name in dict.fromkeys(name for analysis in analyses for name in analysis.decoders):
        # A batch at a time, so that the samples that analyses share are soon done with.
        turns = (analysis.decode(name) for analysis in analyses if name in analysis.decoders)
        for _ in zip_longest(*turns):
            pass
    contributions = [one for analysis in analyses for one in analysis.finish()]
    decoded = [one for analysis in analyses for one in analysis.decoded]
    contributions += (made for one in analyses for made in one.loading.describe_behaviour())
    contributions += _follow_up(resolved, decoded, steps)
    _publish(resolved, analyses, contributions, steps)
    return steps


def _follow_up(resolved: Resolved, decoded: list[Decoded], steps: Steps) -> Iterator[Contribution]:
    """The steps of each module in `stages/` that has a function `follow_up`."""
    size = size_of(resolved.analyses[0])
    for found in pkgutil.iter_modules(stages.__path__):
        module = import_module(f"{stages.__name__}.{found.name}")
        if hasattr(module, "follow_up"):
            batch = Batch({"sub": GROUP, "analysis": found.name}, "follow-up")
            yield from (
                steps.add(s, size, batch) for s in module.follow_up(resolved.study, decoded)
            )


def _publish(
    resolved: Resolved, analyses: list[Decoding], contributions: list[Contribution], steps: Steps
) -> None:
    folder, size = resolved.study.output, size_of(resolved.analyses[0])
    publishing = Publish(
        folder=folder,
        contributions=contributions,
        surveys={one.analysis.name: one.loading.surveys for one in analyses},
        files={one.analysis.name: one.loading.files for one in analyses},
        atlases={one.name: atlas_files(one) for one in resolved.analyses},
        atlas_names={one.name: one.atlas_names for one in resolved.analyses},
        other_files=resolved.kind_files,
        code_stamps=list(users_code_stamps(resolved).values()),
        splits={one.analysis.name: one.splits for one in analyses},
        provenance=provenance_of(resolved),
    )
    results = steps.add(publishing, size, Batch({}))
    steps.add(Report(folder, results, len(contributions)), size, Batch({}))
