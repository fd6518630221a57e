"""Which option each logged choice stands for. What could be read in two ways is refused."""

from collections import Counter
from collections.abc import Iterable, Sequence

from boldproof.behaviour import ChoiceModel
from boldproof.config.behaviour import Behaviour
from boldproof.errors import InputError, suggest
from boldproof.prepare.targets.labels import as_number, distinct, may_be_gap, spelling_key
from boldproof.prose import first_few
from boldproof.reading.tables import column_key

NO_CHOICE = ("miss", "missed", "missing", "noresponse", "noresp", "timeout", "tooslow")
MOST_SHOWN = 8


def settle_coding(settings: Behaviour, model: ChoiceModel, logged: Counter[str]) -> Behaviour:
    """`settings` with `choices` in the model's order, and every other logged value in `missed`."""
    found = distinct(logged)
    stated = settings.choices and _in_order(settings.choices, model)
    listed = [value for values in (settings.choices or {}).values() for value in values]
    if len(_keys([*listed, *settings.missed])) < len(listed) + len(_keys(settings.missed)):
        raise InputError("a logged value is listed twice under choices and missed. List it once.")
    rest = [value for value in found if spelling_key(value) not in _keys(listed)]
    missed = [value for value in rest if _is_missed(value, settings, logged)]
    rest = [value for value in rest if value not in missed]
    if not rest and not _keys(listed) & _keys(found):
        raise InputError(f"no event has a choice in the column '{settings.columns['choice']}'.")
    shown = first_few(rest, MOST_SHOWN)
    if settings.choices and rest:
        raise InputError(
            f"the column '{settings.columns['choice']}' also has {shown}. List each value "
            "under choices or, if it means no choice, under missed."
        )
    choices = stated or _usual(rest, model)
    if choices is None:
        names = model.choices or ("first", "second")
        raise InputError(
            f"the column '{settings.columns['choice']}' has {shown}, which does not say for "
            f"certain what was chosen. Write `choices: {{{': ..., '.join(names)}: ...}}` with the "
            "values that stand for each option, and list any that mean no choice under missed."
        )
    return settings.model_copy(update={"choices": choices, "missed": tuple(missed)})


def option_numbers(logged: Iterable[str | None], settings: Behaviour) -> list[int]:
    """By a settled coding; -1 for no choice."""
    options = enumerate((settings.choices or {}).values())
    numbers = {spelling_key(value): number for number, values in options for value in values}
    return [-1 if value is None else numbers.get(spelling_key(value), -1) for value in logged]


def _is_missed(value: str, settings: Behaviour, logged: Counter[str]) -> bool:
    """-1 may well be an answer: beside 1 alone, or beside a 0 that is rarer and means no choice."""
    if spelling_key(value) in _keys(settings.missed):
        return True
    if (number := as_number(value)) is None:
        return may_be_gap(value) or column_key(value) in NO_CHOICE
    others = {
        code: n for other, n in logged.items() if (code := as_number(other)) not in (None, number)
    }
    return number < 0 and set(others) in ({0, 1}, {1, 2}) and logged[value] < min(others.values())


def _usual(values: Sequence[str], model: ChoiceModel) -> dict[str, tuple[str, ...]] | None:
    """A third value may be a third option or a missed trial, so only two are taken on trust."""
    if not model.choices:
        return {value: (value,) for value in values} if len(values) == 2 else None
    for coding in (model.choices, *model.codings):
        if _keys(values) <= _keys(coding):
            return {name: (value,) for name, value in zip(model.choices, coding, strict=True)}
    return None


def _in_order(given: dict[str, tuple[str, ...]], model: ChoiceModel) -> dict[str, tuple[str, ...]]:
    names = model.choices or tuple(given)
    if unknown := [name for name in given if name not in names]:
        raise InputError(
            f"choices: the model has no option '{unknown[0]}'. {suggest(unknown[0], names)} "
            f"Write the option first and the logged value second, as in {{{names[0]}: 1}}."
        )
    if len(given) < max(len(names), 2):
        raise InputError("choices must say how each option is logged, and there are two or more.")
    return {name: given[name] for name in names}


def _keys(values: Iterable[str]) -> set[str | float]:
    return set(map(spelling_key, values))
