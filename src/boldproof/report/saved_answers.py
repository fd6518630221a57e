"""The three answers as plain text, saved so that a terminal can print them at once."""

import json
from pathlib import Path

from boldproof.ledger import write_json

SAVED = Path("details", "answers.json")


def answers(folder: Path) -> list[str]:
    """The report's three answers, in each of which every line after the first is a caution.

    They are the first analysis's. If there are several, a fourth text lists them all.
    """
    return json.loads((Path(folder) / SAVED).read_bytes())


def save_answers(folder: Path, texts: list[str]) -> None:
    write_json(folder / SAVED, texts)
