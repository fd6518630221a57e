"""Which steps share one cluster job, because each alone would spend longer in the queue."""

from collections.abc import Sequence

from boldproof.planning.steps.costs import Costs
from boldproof.planning.steps.step import Step

SHORT_SECONDS = 300


def group_steps(steps: Sequence[Step], costs: Costs) -> dict[Step, str]:
    """A subject's preparation is one job, each of its conditions another, and the results a last.

    A network's fit always stands alone, as it may need a GPU.
    """
    groups: dict[Step, str] = {}
    for step in steps:
        if step.rule in ("summarise", "publish", "report"):
            groups[step] = "results"
        elif step.rule == "split" and len(step.inputs) == 1:
            groups |= dict.fromkeys(_ancestry(step), "prepare")
        elif step.rule == "inject":
            groups[step] = step.name
        elif step.rule == "fit":
            is_short = costs[step].seconds < SHORT_SECONDS and not costs.uses_tensorflow(step)
            if is_short:
                _join(groups, step, step.arguments["corrupted"] or step.arguments["train"])
        elif step.rule == "segment":
            _join(groups, step, step.arguments.get("fits", []))
    return groups


def _join(groups: dict[Step, str], step: Step, sources: Sequence[Step]) -> None:
    """Only if they are all in one group, or that group would have to wait for itself."""
    names = {groups.get(source) for source in sources}
    if len(names) == 1 and (name := names.pop()):
        groups[step] = name


def _ancestry(step: Step) -> set[Step]:
    return {step}.union(*map(_ancestry, step.inputs))
