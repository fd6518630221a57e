"""The order of a subject's runs, and their episodes: runs through which learning carries on."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from boldproof.config.behaviour import Behaviour
from boldproof.core.remarks import Remarks
from boldproof.core.runs import Logged
from boldproof.errors import InputError
from boldproof.names import entities_in
from boldproof.sources.bids.selection import is_excluded


def find_episodes(
    used: Sequence[Logged], unused: Sequence[Logged], settings: Behaviour, remarks: Remarks
) -> list[list[Logged]]:
    """Of one subject. What they learnt in a run counts even if its images are left out."""

    def episode(run: Logged) -> str:
        return entities_in(run.name).get("ses", "") if settings.reset == "session" else ""

    runs = [*used, *(run for run in unused if episode(run) in set(map(episode, used)))]
    if settings.reset is None and len(runs) > 1:
        raise InputError(
            "say when learning starts afresh: `reset: run` if each run has new options, "
            "`reset: session` if each session has, or `reset: never`."
        )
    if settings.reset in (None, "run"):
        return [[run] for run in used]
    by_episode = groupby(sorted(runs, key=episode), episode)
    episodes = [_in_order(list(own), settings.order, remarks) for _, own in by_episode]
    if extra := [run.name for run in runs[len(used) :]]:
        text = "Learning carries on through runs that are not decoded, so their choices are fitted"
        remarks.note(text, *extra)
    return episodes


def _in_order(runs: list[Logged], order: Sequence[str], remarks: Remarks) -> list[Logged]:
    """A session that is called `post` may come after `pre`, so only numbers are trusted."""

    def place(run: Logged) -> tuple[int, int, int]:
        fitting = [k for k, part in enumerate(order) if is_excluded(entities_in(run.name), [part])]
        if order and not fitting:
            raise InputError(f"order has no entry that fits {run.name}. Add a part of that name.")
        session, number = (entities_in(run.name).get(key, "") for key in ("ses", "run"))
        return min(fitting, default=0), _number(session), _number(number)

    runs = sorted(runs, key=place)
    for run, following in pairwise(runs):
        if place(run) == place(following):
            parts = [set(one.name.split("_")) for one in (run, following)]
            first, second = ("_".join(sorted(own - (parts[0] & parts[1]))) for own in parts)
            raise InputError(
                f"learning carries on across {run.name} and {following.name}, but their names do "
                f"not say which came first. Write `order: [{first}, {second}]`, or the reverse."
            )
        if place(run)[:2] == place(following)[:2] and place(following)[2] > place(run)[2] + 1:
            text = "A run seems to be missing, so the model cannot know what was learnt before"
            remarks.note(text, following.name, answer="decoding")
    return runs


def _number(label: str) -> int:
    return int(label) if label.isdecimal() else 0
