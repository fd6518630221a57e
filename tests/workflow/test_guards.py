"""Nothing of a user's is overwritten or deleted, and studies never mix."""

import json
import shutil
from pathlib import Path

import pytest

from boldproof.config.study import parse_study
from boldproof.errors import InputError
from boldproof.planning.layers import read_layers
from boldproof.planning.plan import plan_study, run_in_process


@pytest.mark.parametrize("is_simulated", [False, True])
@pytest.mark.parametrize("theirs", ["thesis.docx", "maps/mine.nii.gz", "report.html"])
def test_somebody_elses_folder_is_refused_untouched(project, theirs, is_simulated):
    (project.out / theirs).parent.mkdir(parents=True)
    (project.out / theirs).write_text("mine")
    before = project.dates()
    with pytest.raises(InputError, match=f"did not write, such as {theirs.split('/')[0]}"):
        project.run_here(**{"dataset": {"kind": "simulated"}} if is_simulated else {})
    assert project.dates() == before


def test_plain_snakemake_refuses_it_too(project):
    project.out.mkdir()
    (project.out / "scores.tsv").write_text("mine")
    assert "did not write" in project.snakemake(status=1).stderr
    assert [path.read_text() for path in project.out.iterdir()] == ["mine"]


def test_a_file_is_no_output_folder(project):
    project.out.write_text("mine")
    with pytest.raises(InputError, match="is not a folder"):
        project.run_here(output="out/deeper")


@pytest.fixture
def bids(project, scans):
    shutil.copytree(scans, project.path / "bids")
    (project.path / "link").symlink_to("bids")
    project.settings |= {"dataset": {"path": "bids", "subject": "01"}, "scenarios": []}
    return project


@pytest.mark.parametrize(
    "output",
    [".", "bids", "bids/out", "bids/sub-01/out", "bids/derivatives/fmriprep/out", "link/out"],
)
def test_a_folder_among_the_inputs_is_refused_untouched(bids, output):
    before = bids.dates()
    with pytest.raises(InputError, match=r"output: .*(among the dataset's|did not write)"):
        bids.run_here(output=output)
    assert bids.dates() == before


def test_a_derivative_of_its_own_is_allowed_and_is_not_taken_for_input(bids):
    bids.settings["output"] = "bids/derivatives/boldproof"
    bids.run_here()
    assert not bids.pending()


def test_a_study_may_not_read_a_map_that_it_would_replace(bids):
    region = bids.run_here() / "maps/sub-01_mask.nii.gz"
    with pytest.raises(InputError, match="which the study reads"):
        bids.run_here(preprocess={"mask": {"region": region}})


def test_snakemake_leaves_nothing_in_a_dataset_that_it_is_started_from(bids):
    bids.settings |= {"output": str(bids.out), "dataset": {"path": ".", "subject": "01"}}
    before = bids.dates(bids.path / "bids")
    run = bids.boldproof("run", "../study.yaml", "--until", "load", cwd=bids.path / "bids")
    assert len(list(bids.out.glob("work/load/*.npy"))) == 3, run.stderr
    assert bids.dates(bids.path / "bids") == before


def test_files_that_a_user_adds_to_the_results_stay(project):
    mine = [project.run_here() / name for name in ("notes.tsv", "details/sub-01_mine.npz")]
    for path in mine:
        path.write_text("mine")
    project.run_here(models=[{"name": "other"}])
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not list(project.out.glob("details/*enet*"))


@pytest.mark.parametrize("damage", ["", '{"publish": {"a": 1}}'])
def test_damaged_records_leave_no_old_results_among_new_ones(project, damage):
    project.run_here()
    for name in ("published.json", "plan.json", "writing.txt"):
        (project.out / ".boldproof" / name).write_text(damage)
    with pytest.raises(InputError, match="holds the results of an earlier study"):
        project.run_here(target={"classes": [0, 1]})
    results = project.results(project.run_here(models=[{"name": "other"}]))
    assert results == project.results(project.run_here(models=[{"name": "other"}], output="new"))


def test_a_study_runs_again_in_its_folder_of_format_1(project):
    out = project.out
    shutil.unpack_archive(Path(__file__).parents[1] / "report/format_1.zip", out)
    published = [str(path.relative_to(out)) for path in out.rglob("*.*")]
    study = json.loads((out / "provenance.json").read_text())["study"] | {"output": str(out)}
    records = {
        ".boldproof/published.json": {"publish": published},
        ".boldproof/plan.json": {"origin": "s.yaml", "root": ".", "resolved": {"study": study}},
        "work/publish/results_0123.json": {},
        "work/fit/sub-01_model-enet_scenario-clean_fold-1_0123.npz": {},
        "work/versions/0123.json": {"numpy": "1.0"},
        "maps/mine.json": "mine",
    }
    for name, content in records.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(json.dumps(content))
    before = {path: date for path, date in project.dates(out).items() if path.is_file()}
    run_in_process(parse_study(study), report=False)
    assert dict(before.items() & project.dates(out).items()).keys() == {out / "maps/mine.json"}


def test_cleaning_spares_what_a_user_keeps_beside_the_cache(project):
    scratch = (project.run_here() / "work").rename(project.path / "scratch")
    (project.out / "work").symlink_to(scratch)
    mine = [scratch / "fmriprep/node.txt", project.out / "logs/slurm-1.out"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    project.boldproof("clean", "study.yaml")
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert {path.name for path in scratch.iterdir()} == {"fmriprep", "publish", "published.json"}


def plan_file(path, settings, *assignments):
    path.write_text(json.dumps(settings))
    return plan_study(*read_layers([path], assignments))


@pytest.fixture
def first(bids):
    """The file of a study whose results are in the folder."""
    bids.run_here()
    with plan_file(bids.path / "first.yaml", bids.settings).started():
        return bids.path / "first.yaml"


@pytest.mark.parametrize("change", [{"subject": "02"}, {"run": [1, 2]}, {"path": "copy"}])
def test_a_second_study_may_not_replace_the_first(bids, first, change):
    shutil.copytree("bids", "copy")
    second = bids.path / "second.yaml"
    other = bids.settings | {"dataset": bids.settings["dataset"] | change}
    with pytest.raises(InputError, match=r"holds the results of .*first\.yaml"):
        plan_file(second, other)
    with pytest.raises(InputError, match=r"holds the results of .*first\.yaml"):
        plan_study(parse_study(other))
    assert plan_file(first, other).pending()
    assert plan_file(second, bids.settings | {"seed": 1}).pending()


def test_another_target_on_the_command_line_is_a_second_study(bids, first):
    with pytest.raises(InputError, match="another dataset or target"):
        plan_file(first, bids.settings, "target={classes: [house, face]}")
    assert plan_file(first, bids.settings, "seed=1").pending()


def test_a_project_that_has_moved_keeps_its_fits_and_its_guard(bids, first, monkeypatch):
    bids.path = bids.path.rename(bids.path.with_name(f"{bids.path.name}-moved"))
    monkeypatch.chdir(bids.path)
    other = bids.settings | {"dataset": {"path": "bids", "subject": "02"}}
    with pytest.raises(InputError, match="another dataset or target"):
        plan_file(bids.path / "second.yaml", other)
    assert plan_file(bids.path / "first.yaml", other).pending()
    assert bids.pending() == {"Publish": 1}


def test_a_study_that_ends_while_a_second_is_planned_is_not_replaced(project):
    second = plan_file(project.path / "b.yaml", project.settings | {"target": {"classes": [0, 1]}})
    project.run_here()
    with pytest.raises(InputError, match="another dataset or target"), second.started():
        pass


def test_two_studies_in_one_directory_keep_apart(project):
    first = project.results(project.run_here())
    assert project.results(project.run_here(output="other", metrics=["auc"])) != first
    assert project.results() == first
    assert json.loads((project.out / "provenance.json").read_text())["study"]["metrics"] != ["auc"]


def test_a_second_run_is_refused_while_the_first_is_alive(project):
    with project.plan().started():
        assert "Another run" in project.boldproof("run", "study.yaml", status=1).stderr
        assert "Another run" in project.snakemake(status=1).stderr
        assert "Job stats" in project.boldproof("run", "study.yaml", "-n").stdout
