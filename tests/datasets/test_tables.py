import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boldproof.config.target import Target
from boldproof.core.runs import RunFiles
from boldproof.errors import InputError
from boldproof.prepare.targets.events import encode, read_trials
from boldproof.reading.tables import read_table

CLEAN = "onset\tduration\ttrial_type\n1.5\t2.25\tcafé\n12.125\t0\thouse\n20\tn/a\tn/a\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "commas": CLEAN.replace("\t", ","),
    "commas and spaces": CLEAN.replace("\t", " , "),
    "aligned with spaces": CLEAN.replace("\t", "   "),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(".", ","),
    "quotes": '"' + CLEAN.replace("\t", '","').replace("\n", '"\n"')[:-1],
    "pandas index": "\t" + HEADER + "".join(f"{i}\t{row}" for i, row in enumerate(ROWS)),
    "R row numbers": HEADER + "".join(f'"{i}"\t{row}' for i, row in enumerate(ROWS, 1)),
    "header spelling": " Onset\tDURATION \tTrial Type\n" + "".join(ROWS),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\t\t\n\n"),
    "trailing separator": CLEAN.replace("\n", "\t\n"),
    "short last row": CLEAN.replace("\tn/a\tn/a", ""),
    "unsorted": HEADER + "".join(ROWS[::-1]),
    "title": "Faces, houses; run 1\t\t\nExported\t2024\n\n" + CLEAN,
    "excel hint": "sep=;\n" + CLEAN.replace("\t", ";"),
    "other blanks": CLEAN.replace("n/a\tn/a", "NaN\tN/A"),
    "numpy.savetxt": "# " + CLEAN.replace("\t", " "),
    "numpy.savetxt with commas": "# " + CLEAN.replace("\t", ","),
    "commented with a tab": "#\t" + CLEAN,
    "comments all round": "# made by me\n# " + CLEAN.replace("\t", " ") + "# the end\n",
    "comment above the header": "# made by me\n" + CLEAN.replace("\t", " "),
    "MATLAB's comment": "% " + CLEAN.replace("\t", " "),
    "long title over spaces": "The events of the first run\n" + CLEAN.replace("\t", " "),
    "a column called #": "# " + (HEADER + "".join(f"7 {row}" for row in ROWS)).replace("\t", " "),
    "letter case": CLEAN.replace("house", "House"),
}


def save(folder, content):
    path = folder / "events.tsv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("form", SAVED)
def test_events_are_the_same_however_they_were_saved(tmp_path, form):
    target = Target(classes=["house", "café"])
    run = RunFiles("01", "run-1", tmp_path / "bold.nii", save(tmp_path, SAVED[form]))
    events = encode(read_trials(run, target), target)
    np.testing.assert_array_equal(events.onset, [1.5, 12.125, 20])
    np.testing.assert_array_equal(events.duration, [2.25, 0, 0])
    np.testing.assert_array_equal(events.value, [1, 0, np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (b"PK\x03\x04\x14\0\x06\0\x08\0\0\0!\0b\xee\x9dh^\x01\0\0\x90", "not a text table"),
        ("1.5\t2\tface\n4\t2\thouse\n", "no header row"),
        ("onset\tduration\n1,040\t2\n", "'1,040' could separate decimals or thousands"),
        ("onset;duration\n12,5;2\n1.040;2\n", "'1.040' could separate decimals or thousands"),
        ("onset,duration\n1,5,2\n4,5,2\n", "line 2: 3 cells under a header of 2"),
        ("onset\tduration\n\n1\t2\n1_0\t2\n", "line 4: '1_0' in column 'onset' is not a number"),
        ("trial type onset duration\na 1 2\n", "line 2: 3 cells under a header of 4"),
        ("rt onset duration\n1 4 2\n  8 2\n", "line 3: 2 cells under a header of 3"),
        ("onset\tonset\n1\t2\n", "2 columns called 'onset'"),
        ("onsets\tduration\n1\t2\n", "no column 'onset'. Did you mean 'onsets'"),
        ('onset\tword\n1\t"so\n2\tb\n3\tc\n', "line 2: a quote is not closed"),
        ('onset\tword\n1\t"so\n2\tsaid"\n3\tc\n', "line 2: a quote is not closed"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(save(tmp_path, content)).numbers("onset")


@pytest.mark.parametrize("words", [["#", "cat", "####"], ["7", "#", "9"], ["#1", "#2", "#3"]])
def test_a_stimulus_that_looks_like_a_comment(tmp_path, words):
    table = read_table(save(tmp_path, "word\tonset\n" + "".join(f"{w}\t1\n" for w in words)))
    assert table.text("word") == words


def test_a_single_column_is_a_table(tmp_path):
    table = read_table(save(tmp_path, "CSF\nn/a\n-1e-3\n"))
    np.testing.assert_array_equal(table.numbers("csf"), [np.nan, -0.001])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    rows=st.lists(
        st.tuples(st.floats(-1e6, 1e6), st.text('xyzé日 ,"', min_size=1).map(lambda s: f"w{s}w")),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from("\t,;"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("onset", "word"), *rows])
    table = read_table(path)
    assert list(zip(table.numbers("onset"), table.text("word"), strict=True)) == rows
