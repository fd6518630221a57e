import gzip
import json
import os
import shutil

import nibabel as nib
import numpy as np
import pytest

from boldproof.planning.cache.code import PACKAGE, CodeIndex
from boldproof.planning.cache.stamps import Stamper
from boldproof.planning.steps import describe

CONTENT = np.random.default_rng(0).bytes(5 << 20)
CHANGED = CONTENT[: 2 << 20] + b"changed" + CONTENT[(2 << 20) + 7 :]
FORMS = {
    "run.nii": bytes,
    "run.nii.gz": lambda content: gzip.compress(content, 0, mtime=0),
    "parts.nii.gz": lambda content: (
        gzip.compress(content, 0, mtime=0) + gzip.compress(b"", mtime=0)
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_large_file_is_known_by_its_content_and_not_its_date(tmp_path, name):
    stamps, known, path = [], {}, tmp_path / name
    for content, date in ((CONTENT, 2e9), (CONTENT, 1e9), (CHANGED, 1e9)):
        path.write_bytes(FORMS[name](content))
        os.utime(path, (date, date))
        stamps.append((stamper := Stamper(known)).stamp(path))
        known = stamper.seen
    assert stamps[0] == stamps[1] != stamps[2]


@pytest.fixture
def one_subject(project, scans):
    shutil.copytree(scans, "bids")
    project.settings |= {"dataset": {"path": "bids", "subject": "01"}, "scenarios": []}
    return project


def rules_affected(project, change):
    with (before := project.plan()).started():
        change()
    outputs = {step.output for step in before.steps}
    return {type(s.stage).__name__ for s in project.plan().steps if s.output not in outputs}


@pytest.mark.parametrize(("named", "edited"), [("hdr", "img"), ("img", "hdr"), ("img", "mat")])
def test_every_file_of_an_analyze_region_counts(one_subject, named, edited):
    affine = np.array(one_subject.plan().resolved.runs[0].affine)
    region = np.ones((10, 10, 10), np.float32)
    nib.Spm2AnalyzeImage(region, affine).to_filename("roi.img")
    region[:5], affine[0, 3] = 0, affine[0, 3] + 3
    other = nib.Spm2AnalyzeImage(region, affine)
    other.header["descrip"] = b"redrawn"
    other.to_filename("other.img")
    one_subject.settings["preprocess"] = {"mask": {"region": f"roi.{named}"}}
    affected = rules_affected(one_subject, lambda: shutil.copy(f"other.{edited}", f"roi.{edited}"))
    assert {"MakeMask", "Fit"} <= affected


def test_a_new_anatomy_is_drawn(one_subject):
    run = one_subject.plan().resolved.runs[0]
    path = run.image.parents[1] / f"anat/sub-01_space-{run.space}_desc-preproc_T1w.nii.gz"
    path.parent.mkdir(exist_ok=True)
    shutil.copy(run.mask, path)
    other = nib.Nifti1Image(np.ones(run.shape, np.float32), np.array(run.affine))
    affected = rules_affected(one_subject, lambda: other.to_filename(path))
    assert affected == {"Survey", "Publish", "Report"}


@pytest.mark.parametrize(
    ("edited", "counts"),
    [
        ("lab/__init__.py", True),
        ("lab/models/deep.py", True),
        ("lab/shared.py", True),
        ("neighbour.py", True),
        ("lab/unused.py", False),
    ],
)
def test_a_users_imports_are_followed(tmp_path, monkeypatch, edited, counts):
    files = dict.fromkeys(["lab/__init__.py", "lab/unused.py", "neighbour.py"], "")
    files["lab/models/deep.py"] = "import numpy\nfrom .. import shared\nclass Net: ...\n"
    files["lab/shared.py"] = "def late():\n    import neighbour\n"
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = CodeIndex().stamp("lab.models.deep:Net")
    (tmp_path / edited).write_text(files[edited] + "EDITED = True\n")
    assert (CodeIndex().stamp("lab.models.deep:Net") != before) == counts


def test_a_lazy_export_leads_to_its_own_module_alone():
    reach = CodeIndex().reach("boldproof.injection.GaussianNoise")
    assert PACKAGE / "injection/generic/values.py" in reach
    assert PACKAGE / "injection/generic/weather.py" not in reach


def test_the_report_rests_on_its_templates():
    assets = set((PACKAGE / "report").rglob("*.css"))
    assert assets
    assert assets <= CodeIndex().reach("boldproof.stages.report").keys()


LOADED = """
import json, pathlib, sys
from boldproof.jobs.worker import Call, Worker
before = set(sys.modules)
Worker(pathlib.Path("out").absolute()).run(Call(**json.loads(sys.argv[1])))
new = [name for name in set(sys.modules) - before if name.startswith("boldproof")]
print(json.dumps([sys.modules[name].__file__ for name in new]))
"""


def test_no_step_loads_code_that_its_name_does_not_rest_on(project, scans):
    dataset = {"path": str(scans), "subject": "01"}
    project.settings |= {"dataset": dataset, "draws": 1}
    project.settings["scenarios"] = [{"error": "residual_motion", "sweep": {"fd": [0.2]}}]
    project.run_here()
    index, plan = CodeIndex(), project.plan()
    first = {type(s.stage): s for s in plan.steps[-2::-1] if "control" not in s.label}
    for kind, step in sorted(first.items(), key=lambda item: plan.steps.index(item[1])):
        call = json.dumps(describe(step, plan.folder, plan.resolved.stamps))
        loaded = json.loads(project.python("-c", LOADED, call).stdout)
        names = [kind.__module__, *step.stage.code]
        reach = {str(file.relative_to(PACKAGE)) for name in names for file in index.reach(name)}
        assert {file.partition("/src/boldproof/")[2] for file in loaded} <= reach, kind
