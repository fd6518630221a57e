from pathlib import Path

import pytest

from boldproof.config.study import Study, parse_study, read_study
from boldproof.errors import InputError

ROOT = Path(__file__).parents[2]
SMALLEST = "dataset: {path: data}\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
    return read_study(tmp_path / "study.yaml")


@pytest.mark.parametrize("path", [ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")])
def test_shipped_studies_survive_json(path):
    study = read_study(path)
    assert Study.model_validate_json(study.model_dump_json()) == study


def test_values_are_read_as_typed(tmp_path):
    study = read(
        tmp_path,
        "dataset: {path: data, subject: [010, 01, 7]}\n"
        "target: {classes: [yes, no, off]}\n"
        "models: [{kind: mlp, learning_rate: 1e-3, batch_norm: true}]\n",
    )
    assert study.dataset.subject == ("010", "01", "7")
    assert study.target.classes == ("yes", "no", "off")
    assert study.models[0].options == {"learning_rate": 0.001, "batch_norm": True}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_editors(tmp_path, encoding):
    study = read(tmp_path, "dataset:\r\n  path: données\r\n\r\nseed: 3\r\n", encoding)
    assert (study.dataset.path, study.seed) == (Path("données"), 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST + "modles: []", "unknown key 'modles'. Did you mean 'models'?"),
        (SMALLEST + "inference: {permutation: 3}", "inference: .*Did you mean 'permutations'?"),
        ("dataset: {path: data, tsak: a}", "dataset: .*Did you mean 'task'?"),
        ("dataset: {kind: bid, path: data}", "Did you mean 'bids'?"),
        ("seed: 1", "dataset: this key is required"),
        (SMALLEST + "inference: {fdr: 5}", r"inference.fdr: .*0.5 \(found 5\)"),
        (SMALLEST + "cv: {method: random}", "cv.method: .*leave-one-run-out"),
        (SMALLEST + "seed: 1\nseed: 2", "'seed' appears twice"),
        (SMALLEST + "models: [mlp, {kind: mlp}]", "'mlp' is taken"),
        (SMALLEST + "models: [{name: Control}]", "'control' is taken"),
        ("dataset:\n\tpath: data", "indent with spaces"),
        ("", "holds no settings"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path, text)
    assert "study.yaml" in str(caught.value)


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(InputError, match=r"(?s)seed.*draws"):
        parse_study({"dataset": {"path": "data"}, "seed": "x", "draws": 0})


def test_a_study_file_cannot_run_code(tmp_path):
    with pytest.raises(InputError, match="not valid YAML"):
        read(tmp_path, "dataset: !!python/object/apply:os.getcwd []")


def test_every_setting_is_described():
    schema = Study.model_json_schema()
    sections = {"Study": schema, **schema["$defs"]}
    undescribed = [
        f"{section}.{key}"
        for section, body in sections.items()
        for key, field in body.get("properties", {}).items()
        if key != "kind" and not field.get("description")
    ]
    assert undescribed == []
