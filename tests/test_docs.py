"""The manual's Python blocks and the examples run as written, and its study files are valid."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from boldproof import open_results
from boldproof.config.reading import read_settings
from boldproof.config.study import parse_study, read_study
from boldproof.planning.plan import run_in_process

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def run_python(script, folder):
    finished = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    run_python("page.py", tmp_path)


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_study_files_are_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        (tmp_path / "study.yaml").write_text(block, "utf-8")
        given = {"dataset": {"path": "data"}, **read_settings(tmp_path / "study.yaml")}
        assert parse_study(given).dataset


def test_the_reference_pages_are_current():
    pages = runpy.run_path(ROOT / "docs" / "references.py")["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make schema`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_of_the_clone(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_examples_run(example, tmp_path):
    run_python(example, tmp_path)


def test_the_extensions_in_the_manual_work_together(tmp_path, monkeypatch):
    page = ROOT / "docs" / "extending.md"
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(*blocks(page, "python"))
    Path("study.yaml").write_text(*blocks(page, "yaml"))
    folder = run_in_process(read_study(Path("study.yaml")), report=False).folder
    kappa = open_results(folder).summary.query("model == 'svm' and metric == 'mine.kappa'")
    assert kappa.scenario.tolist() == ["clean", "frozen", "frozen"]
    assert kappa["mean"].nunique() == 3
