import re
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
        (SMALLEST + "inference: {fdr: 5}", r"inference.fdr: must be at most 0.5 \(found 5\)"),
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


PLAIN = "dataset:\n  path: data # here\ntarget: {classes: [a, b], query: rt > 1}\nmodels:\n- mlp \n"


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2003", "\u3000", " \u200b"])
def test_pasted_spaces_are_spaces(tmp_path, space):
    assert read(tmp_path, PLAIN.replace(" ", space)) == read(tmp_path, PLAIN)


def test_an_odd_space_within_a_name_is_kept(tmp_path):
    assert read(tmp_path, "dataset: {path: my\xa0data}").dataset.path == Path("my\xa0data")


@pytest.mark.parametrize(
    "empty", ["target:", "preprocess:", "cv:", "inference:", "models:", "preprocess: {mask: }"]
)
def test_an_empty_section_has_its_defaults(tmp_path, empty):
    assert read(tmp_path, SMALLEST + empty) == read(tmp_path, SMALLEST)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("dataset:", "dataset: is empty, but must be keys with values, as in {key: value}"),
        (SMALLEST + "seed: 1.5", "seed: must be a whole number (found 1.5)"),
        (
            SMALLEST + "preprocess: {detrend: }",
            "preprocess.detrend: is empty, but must be true or false",
        ),
        (
            SMALLEST + "preprocess: {confounds: [csf, [a]]}",
            "preprocess.confounds[2]: must be a name or text (found ['a'])",
        ),
        (SMALLEST + "metrics: auc", "metrics: must be a list, as in [a, b] (found 'auc')"),
        (
            "dataset: {kind: simulated, shape: [8, 8]}",
            "dataset.shape[3]: the list needs a value here",
        ),
    ],
)
def test_a_mistake_gets_one_plain_line(tmp_path, text, line):
    with pytest.raises(InputError) as caught:
        read(tmp_path, text)
    assert str(caught.value).splitlines()[1:] == [f"  {line}"]


def _replaced(given, value):
    """Copies of `given`, each with one of its parts replaced by `value`."""
    yield value
    if isinstance(given, dict):
        for key, part in given.items():
            yield from ({**given, key: new} for new in _replaced(part, value))
    elif isinstance(given, list) and given:
        yield from ([new] for new in _replaced(given[0], value))


@pytest.mark.parametrize("value", [None, "", "x", -1, 0.5, 1e400, True, [], [[]], [None], {1: {}}])
@pytest.mark.parametrize(
    "dataset",
    [
        {"path": "data"},
        {"kind": "runs", "runs": [{"image": "a", "events": "b"}]},
        {"kind": "images", "path": "data", "table": "t"},
        {"kind": "simulated"},
    ],
)
def test_no_value_in_any_place_gets_pydantics_words(dataset, value):
    given = {"dataset": dataset, "scenarios": ["drift"], "preprocess": {"scrub": {}}}
    whole = parse_study(given).model_dump(mode="json")
    messages = []
    for study in list(_replaced(whole, value))[1:]:
        try:
            parse_study(study)
        except InputError as error:
            messages.append(str(error))
    jargon = r"should|valid |instance|dictionary|tuple|literal|\bstr\b|function-|cannot take"
    assert messages
    assert [message for message in messages if re.search(jargon, message)] == []


def test_nobodys_home_is_named(tmp_path):
    with pytest.raises(InputError, match=r"dataset\.path: .*'~typo' is nobody's home folder"):
        read(tmp_path, "dataset: {path: ~typo/data}")
