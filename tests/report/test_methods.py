"""The methods text: what it says of a study, and the files that hold it."""

import json
import re
from datetime import date
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from boldproof import open_results
from boldproof.config.scenarios import Scenario
from boldproof.decoding.networks.options import CNNOptions, MLPOptions
from boldproof.injection import ScanFilter
from boldproof.injection.specs import registry
from boldproof.planning.layers import read_layers
from boldproof.planning.plan import plan_study, run_in_process
from boldproof.prepare.cleaning.presets import PRESETS
from boldproof.report.findings import Findings
from boldproof.report.methods import Methods, describe_study, formats
from boldproof.report.methods.preprocessing import confounds_in_words
from boldproof.report.methods.references import BOLDPROOF, REFERENCES, cited_in
from boldproof.report.page import folder_hider
from boldproof.results.descriptions import errors as error_words
from boldproof.results.descriptions.models import describe_model, describe_tuning

ROOT = Path(__file__).parents[2]
TINY = {"runs": 4, "volumes": 60, "shape": [8, 8, 8]}
ODD = r"*a* _b_ [c](d) <i>e</i> `f` $g$ \input{h} 50% #1 & ~ ^ -- |"


@pytest.fixture(scope="module")
def several(simulate):
    noise = {"error": "thermal_noise", "sweep": {"tsnr": [30, 9]}, "applies_to": "test"}
    analyses = [
        {"name": "first", "scenarios": [noise], "preprocess": {"smoothing": 30}},
        {"name": "raw", "preprocess": {"confounds": "none"}, "inference": {"permutations": 0}},
        {"name": "twin", "scenarios": [noise], "preprocess": {"smoothing": 30}},
    ]
    results = open_results(simulate(TINY, analyses=analyses, draws=2))
    return describe_study(*(Findings.leading(results, one["name"]) for one in analyses))


def test_a_later_analysis_says_what_it_changed_and_what_it_lacked(several):
    raw = several.paragraphs["Analysis “raw”"]
    for words in (
        "neither smoothed nor downsampled",
        "There was no confound regression.",
        "No permutation test was made.",
        "No errors were injected.",
    ):
        assert words in raw
    assert "Voxels were kept" not in raw
    assert several.paragraphs["Analysis “twin”"].endswith("in the same way as “first”.")


def test_an_error_is_explained_with_its_levels_side_and_draws(several):
    text = several.paragraphs["Robustness"]
    assert "white Gaussian noise" in text
    assert "over its SD in time) was 30 or 9." in text
    assert "only the test data of each fold, with 2 random draws" in text


def test_an_error_that_could_not_be_scored_is_not_passed_over(simulate):
    lost = {"error": "lost_volumes", "sweep": {"share": [0.99]}}
    folder = simulate(TINY, scenarios=[lost], draws=1, inference={"permutations": 0})
    text = describe_study(Findings(open_results(folder))).paragraphs["Robustness"]
    assert text == "No score could be computed at any level tried of lost volumes."


def test_no_private_term_or_column_name_is_left(several):
    text = " ".join(text for heading, text in several.paragraphs.items() if heading != "Software")
    assert not re.findall(r"\w_\w|\$|readings|light reference|L1 share|labelling", text)


def test_every_citation_has_its_reference(several):
    years = set(re.findall(r"[\w.]+, (?:\d{4}|n\.d\.)", str(several)))
    assert len(years) > 5
    assert all(any(w.citation.endswith(year) for w in several.references) for year in years)
    assert len({work.citation for work in REFERENCES}) == len(REFERENCES)
    assert len(set(map(formats._key, REFERENCES))) == len(REFERENCES)


def test_boldproof_is_cited_as_its_citation_file_asks(several):
    asked = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert str(asked.get("date-released", "n.d."))[:4] == str(BOLDPROOF.year)
    (work,) = (work for work in several.references if "boldproof" in work.title)
    assert work.authors == asked["authors"][0]["name"]
    assert work.title == f"{asked['title']} (version {asked['version']})"


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (PRESETS["motion"], ["the six head-motion parameters"]),
        (
            PRESETS["simple"],
            [
                "the six head-motion parameters (with their temporal derivatives, squares and "
                "squared derivatives)",
                "the mean white-matter signal",
                "the mean cerebrospinal-fluid signal",
            ],
        ),
        (
            ["rot_x_derivative1", "pupil", "a_comp_cor_00", "a_comp_cor_01"],
            [
                "the temporal derivative of the head’s rotation about x",
                "the confound “pupil”",
                "up to 2 anatomical CompCor components (Behzadi et al., 2007)",
            ],
        ),
    ],
)
def test_confounds_go_by_their_usual_names(columns, words):
    assert list(confounds_in_words(list(columns))) == words


def test_the_networks_settings_are_told():
    options = vars(MLPOptions(hidden_layer_sizes=[64, 8], l2=0.01, patience=3))
    text = describe_model("mlp", options) + describe_tuning("mlp", options, is_classes=True)
    for words in ("64, 8", "sigmoid", "rate 0.5", "cross-entropy", "L2 penalty of 0.01", "Adam"):
        assert words in text
    for words in ("0.001", "batches of 64", "at most 50 epochs", "20%", "patience of 3"):
        assert words in text
    options = vars(CNNOptions(optimizer={"name": "sgd", "momentum": 0.9}, validation_fraction=0))
    text = describe_model("cnn", options) + describe_tuning("cnn", options, is_classes=False)
    for words in ("8, 16, 32", "width 3", "256 units", "ReLU", "batch normalisation"):
        assert words in text
    for words in ("squared-error", "SGD [momentum = 0.9]", "no early stopping"):
        assert words in text
    assert "0.001" not in text


@pytest.mark.parametrize("name", [name for name, kind in registry().items() if kind.severity])
def test_every_error_has_a_description_with_its_levels(name):
    assert name in error_words.ERRORS or not issubclass(registry()[name], ScanFilter)
    needed = {"white": 1, "filter": "identity"}
    given = {key: needed[key] for key in registry()[name].parameter_types if key in needed}
    text = error_words.describe_error(Scenario(name="x", error=[{name: given}]))
    assert text.count("$levels") == 1
    assert not re.search(r"[{}`]", text)


def test_a_chain_of_errors_is_told_in_order_with_its_fixed_values():
    steps = [{"residual_motion": {"fd": 0.2, "locked": 0.5}}, "thermal_noise"]
    chain = Scenario(name="both", error=steps, sweep={"tsnr": [20]})
    motion, noise = error_words.describe_error(chain).split("; then ")
    assert "of 0.2 mm" in motion
    assert "0.5 of the motion was a nod" in motion
    assert noise.endswith("was $levels")


def test_the_date_and_command_are_noted_and_make_nothing_stale(tmp_path):
    study = {"dataset": {"kind": "simulated", **TINY}, "scenarios": []}
    (file := tmp_path / "my study.yaml").write_text(
        json.dumps(study | {"inference": {"permutations": 0}})
    )
    study, origin = read_layers([file], [f"output={tmp_path}/out"])
    before = date.today()
    provenance = open_results(run_in_process(study, report=False).folder).record
    assert before <= date.fromisoformat(provenance.date) <= date.today()
    assert provenance.command == "run_in_process(study)"
    shown = folder_hider(provenance)(origin.command)
    assert shown == "boldproof run 'my study.yaml' --config output=…/out"
    assert read_layers([file], by_snakemake=True)[1].command.startswith(
        "snakemake --configfile 'my"
    )
    again = plan_study(study, origin._replace(file=None, overrides=()))
    assert [step.stage.rule for step in again.pending()] == ["report"]


def test_users_text_stays_text_in_markdown():
    html = MarkdownIt("gfm-like", {"linkify": False}).render(
        formats.as_markdown(Methods({ODD: f"Before {ODD}\n\n# after"}, []))
    )
    plain = ODD.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f"<h2>{plain}</h2>\n<p>Before {plain} # after</p>" in html


def test_users_text_stays_text_in_latex():
    text = r"\input{x} 50% $a_b^c$ #1 & ~ a--b −2 ≤ λ (after Haufe et al., 2014)"
    assert (
        r"\textbackslash{}input\{x\} 50\% \$a\_b\textasciicircum{}c\$ \#1 \& \textasciitilde{} "
        r"a-{}-b $-$2 $\leq$ $\lambda$ (after \citealp{haufe2014})"
    ) in formats.as_latex(Methods({"A": text}, cited_in(text, "1")))


def test_the_bibliography_has_what_the_latex_cites(several):
    bibtex = formats.as_bibtex(several)
    cited = set(re.findall(r"\\citealp\{(\w+)\}", formats.as_latex(several)))
    assert cited == set(re.findall(r"^@\w+\{(\w+),", bibtex, re.MULTILINE))
    assert "author = {Nichols, T. E. and" in formats.as_bibtex(Methods({}, REFERENCES))
    assert "Haynes, J.-D. and Blankertz, B." in bibtex
    assert "author = {{The boldproof developers}}" in bibtex
