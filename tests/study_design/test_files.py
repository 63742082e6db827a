"""A file as people really save it reads as the clean one does, or gets a message."""

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess import StudyError
from secondguess.study_design import delimited
from secondguess.study_design.columns import find_column, numbers
from secondguess.study_design.files import read_table

ROWS = [[f"00{i}", ["NA", "café", "slow"][i % 3], str(i % 2)] for i in range(1, 8)]
HEADER = "id,text,label\n"
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = HEADER + BODY


def read(tmp_path, content, name="table.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **options)


SAVED = {
    "clean": CLEAN,
    "mark and semicolons": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "bars": CLEAN.replace(",", "|"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "spaces": CLEAN.replace(",", " , "),
    "title": "Our data,,\nExported,2026-01-01\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "spill-over": CLEAN.replace("\n", ",,,\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "trailing separator": HEADER + BODY.replace("\n", ",\n"),
    "two header rows": HEADER + "Review number,What it says,Its class\n" + BODY,
    "header again": HEADER + BODY.replace("004,", HEADER + "004,"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("options", [{}, {"expect": ["Label"], "categorical": True}])
def test_saved_forms(tmp_path, monkeypatch, form, options):
    monkeypatch.setattr(delimited, "CHUNK", 20)
    table = read(tmp_path, SAVED[form], **options)
    assert list(table) == ["id", "text", "label"]
    assert table.to_numpy().tolist() == ROWS


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "json"])
def test_other_formats(tmp_path, suffix):
    frame = pd.DataFrame(ROWS, columns=["id", "text", "label"]).astype({"label": int})
    path = tmp_path / f"table.{suffix}"
    if suffix == "xlsx":
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"Notes": ["See the next sheet"]}).to_excel(book, sheet_name="Cover")
            frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    elif suffix == "parquet":
        frame.set_index("id").to_parquet(path)
    else:
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    table = read_table(path, expect=["label"])
    assert table[["id", "text", "label"]].astype(str).to_numpy().tolist() == ROWS
    assert table.index[0] == (4 if suffix == "xlsx" else 1)


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    table = read(tmp_path, 'Title\n\ntext,n\n"two\nlines",1\n\n,2\n')
    assert table.index.tolist() == [4, 6]
    assert table["text"].isna().tolist() == [False, True]


def test_no_header_an_index_column_and_repeated_names(tmp_path):
    bare = read(tmp_path, BODY)
    assert (list(bare), len(bare)) == (["column 1", "column 2", "column 3"], 7)
    table = read(tmp_path, ",age,age\n0,30,31\n1,40,41\n")
    assert list(table) == ["column 1", "age", "age (2)"]
    with pytest.raises(StudyError, match="several columns called 'age'"):
        find_column(table, "age")


def test_a_first_row_with_a_gap_is_still_data(tmp_path):
    rows = "".join(f"person {i},{i}\n" for i in range(9))
    assert len(read(tmp_path, "name,age\nsomeone,unknown\n" + rows)) == 10


def test_quotes_are_text_where_tabs_do_not_need_them(tmp_path):
    table = read(tmp_path, 'text\tlabel\n"a fine film\t1\nso " dull\t0\nfine\t1\n', "a.tsv")
    assert table["text"].tolist() == ['"a fine film', 'so " dull', "fine"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        (HEADER, "a.csv", "no rows"),
        (CLEAN + "008,slow, but fine,1\n", "a.csv", "row 9: there are more cells"),
        (HEADER + BODY * 40 + "008,a,b,c,d,e\n", "a.csv", "282"),
        (CLEAN + '008,"slow,1\n009,"fine",0\n', "a.csv", "line 9: a quoted cell"),
        (b"PK\x03\x04\x00\x00\x81", "a.csv", "Save it as CSV UTF-8"),
        (CLEAN, "a.xlsx", "cannot be opened as a workbook"),
        (CLEAN, "a.parquet", "not a Parquet file"),
        ('{"a": 1}\n{"a": \n', "a.jsonl", "row 2"),
        ("[" * 100_000, "a.json", "not JSON"),
    ],
    ids=range(10),
)
def test_bad_files_get_a_message(tmp_path, content, name, message):
    with pytest.raises(StudyError, match=message):
        read(tmp_path, content, name)


def test_a_named_encoding(tmp_path):
    content = "text,label\nфильм,1\n".encode("cp1251")
    assert read(tmp_path, content, encoding="cp1251")["text"].item() == "фильм"
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(StudyError, match=f"is not {wrong} text"):
            read(tmp_path, content, encoding=wrong)


CELLS = st.text('ab é,;\t"\n|', max_size=8).map(lambda cell: f"x{cell}".strip())


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "label"), *rows])
    assert [*map(tuple, read_table(path, expect=["text"]).to_numpy())] == rows


def test_columns_are_found_whatever_their_case_and_spacing():
    table = pd.DataFrame(columns=["Model Output", "label"])
    assert find_column(table, "model_output") == "Model Output"
    with pytest.raises(StudyError, match="Did you mean 'label'"):
        find_column(table, "lable")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "−2", "1e3", ".5"], [1.5, -2, 1000, 0.5]),
        (["1,5", "1,234", "1.234,5"], [1.5, 1.234, 1234.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["0,123", "1 000"], [0.123, 1000]),
        (["1.234", "2"], [1.234, 2]),
    ],
)
def test_numbers(cells, expected):
    assert numbers(pd.Series(cells)).tolist() == expected


@pytest.mark.parametrize(
    ("cell", "other", "message"),
    [
        ("1,234", "2", "decimal comma or a thousands mark"),
        ("1,5", "2.5", "other rows have points"),
        ("NA", "2", "not a number"),
        ("1e999", "2", "not a finite number"),
    ],
)
def test_unreadable_numbers_name_their_row(tmp_path, cell, other, message):
    table = read(tmp_path, f"id;n\na;{other}\n\nb;{cell}\n")
    with pytest.raises(StudyError, match=f"table.csv, row 4, column 'n': '{cell}' .*{message}"):
        numbers(table["n"])
