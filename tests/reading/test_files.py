import csv
import gzip
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mbsplit.errors import MbsplitError
from mbsplit.reading import decoding, delimited, limits
from tests.reading.helpers import assert_same, labels, patients, read

FRAME = patients()
CLEAN = FRAME.to_csv(index=False)
HEADER, BODY = CLEAN.split("\n", 1)


TWINS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Patients, 2024\n\n" + CLEAN,
    "padded title": "Patients,,,\r\n,,,\r\n" + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "groups above names": "Location,,Money,\n" + CLEAN,
    "blank rows": f"\n{HEADER}\n\n,,,\n   \n{BODY},,,\n\n",
    "padding": CLEAN.replace(",", " , "),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "space before quotes": CLEAN.replace(",yes", ', "yes"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "separator after the names": f"{HEADER},\n{BODY}",
    "separator after the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "separator after some rows": HEADER + "\n" + BODY.replace("\n", ",\n", 9),
    "numpy's mark": "# " + CLEAN,
    "qualtrics": f"{HEADER}\nWhere?,Dose?,Income?,Smoker?\n" + ",".join(['"{""ImportId"":""Q""}"'] * 4) + f"\n{BODY}",
    "lined up": "".join(
        "".join((cell or "?").rjust(12) for cell in line.split(",")) + "\n"
        for line in CLEAN.replace("New York", '"New York"').splitlines()
    ),
    "accents apart": CLEAN.replace("ö", "o\u0308", 3),
    "fixed decimals": FRAME.astype({"dose": float}).to_csv(index=False, float_format="%.4f"),
    "exponents": FRAME.to_csv(index=False, float_format="%.6e"),
    "thousands": FRAME.to_csv(index=False, float_format="{:,.2f}".format),
    "question marks": FRAME.to_csv(index=False, na_rep="?"),
}


@pytest.mark.parametrize("twin", TWINS)
def test_a_file_as_people_save_it_equals_its_frame(write, twin):
    assert_same(read(write(TWINS[twin])), read(FRAME))


def test_a_file_of_many_blocks_equals_its_frame(write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 9000)
    frame = patients(3000)
    assert_same(read(write(frame.to_csv(index=False, na_rep="?"))), read(frame))


@pytest.mark.parametrize("rows", [60, 3000])
def test_decimal_commas_are_found_and_noted(write, rows):
    frame = patients(rows)
    table = read(write(frame.to_csv(index=False, sep=";", decimal=",")))
    assert labels(table) == labels(read(frame))
    assert [column.name for column in table.columns if "commas" in column.note] == ["income"]


@pytest.mark.parametrize(
    ("text", "decimal", "states"),
    [
        ("a;b\n1,200;x\n3,400;y\n", ".", ("1200", "3400")),
        ("a;b\n1,200;x\n3,400;y\n", ",", ("1.2", "3.4")),
        ("a;b\n1.200;x\n560;y\n", ",", ("560", "1200")),
        ("a;b\n1.200;0,5\n3.400;1,5\n", ",", ("1200", "3400")),
    ],
)
def test_a_doubtful_mark_needs_the_option(write, text, decimal, states):
    with pytest.raises(MbsplitError, match=r"in column 'a' could be .* --decimal"):
        read(write(text))
    assert read(write(text), decimal=decimal).columns[0].states == states


def test_three_decimals_throughout_are_not_in_doubt(write):
    assert read(write("a,b\n1.200,x\n3.400,y\n")).columns[0].states == ("1.2", "3.4")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
def test_excels_encodings_need_no_option(write, monkeypatch, encoding):
    assert_same(read(write(CLEAN.encode(encoding))), read(FRAME))
    monkeypatch.setattr(decoding, "_SAMPLE_BYTES", 101)
    late = "a,b\n" + "x,y\n" * 900 + "Köln €,z\n" * 90
    if encoding != "utf-16":
        assert read(write(late.encode(encoding))).columns[0].states == ("Köln €", "x")


def test_another_encoding_must_be_named(write):
    path = write("a,b\nあ、い,x\nう,y\n".encode("shift_jis"))
    with pytest.raises(MbsplitError, match="--encoding"):
        read(path)
    assert read(path, encoding="shift_jis").columns[0].states == ("あ、い", "う")


def test_compressed_and_spaced_files(write):
    assert_same(read(write(gzip.compress(CLEAN.encode()), "data.csv.gz")), read(FRAME))
    assert_same(read(write(FRAME.to_csv(index=False, sep=" "), "data.txt")), read(FRAME))


def test_a_file_without_names_needs_the_header_option(write):
    with pytest.raises(MbsplitError, match=r"row 1 .* looks like data.*--header 0"):
        read(write(BODY))
    assert list(labels(read(write(BODY), header=0)).items()) == [
        (f"X{number}", cells) for number, cells in enumerate(labels(read(FRAME)).values(), 1)
    ]


def test_the_header_option_counts_rows_as_a_sheet_does(write):
    assert_same(read(write('p,q,r,"two\nlines"\n\n' + CLEAN), header=3), read(FRAME))


@pytest.mark.parametrize(
    "extra",
    [",mg,€ a year,\n", ",-,-,\n", "\n,10^9/L,,yes/no\n", "Where?,How much?,Income?,Smoker?\nQ1,Q2,Q3,Q4\n"],
)
def test_rows_of_units_or_labels_need_the_skip_option(write, extra):
    path, count = write(f"Patients\n{HEADER}\n{extra}{BODY}"), extra.count("\n")
    for options in ({}, {"header": 2}):
        with pytest.raises(MbsplitError, match=f"row {2 + count} .* looks like units.*--skip {count} "):
            read(path, **options)
        assert_same(read(path, skip=count, **options), read(FRAME))


def test_labels_above_text_are_noticed_and_can_be_kept(write):
    path = write("a,b,c\nHappy?,Well?,Rich?\n" + "yes,no,no\nno,yes,yes\n" * 10)
    with pytest.raises(MbsplitError, match="--skip 1 "):
        read(path)
    assert read(path, skip=0).codes.shape == (3, 21)
    with pytest.raises(MbsplitError, match="no rows"):
        read(path, skip=99)


@pytest.mark.parametrize("first", ["Paris,NA,?,", "Oslo,-,-,", "Paris,<1,,", "Paris,,,", ",-9,unknown,"])
def test_an_odd_first_case_is_not_taken_for_units(write, first):
    assert read(write(f"{HEADER}\n{first}\n{BODY}"), missing="unknown").codes.shape == (4, 61)


def test_columns_may_be_named_by_number(write):
    assert list(labels(read(write("0,1\n0,1\n1,0\n")))) == ["0", "1"]


def test_a_very_wide_file(write):
    rows = [["a;b", *(f"column{n}" for n in range(999))], ["x" * 200] * 1000, ["y"] * 1000]
    assert read(write("\n".join(map(",".join, rows)))).codes.shape == (1000, 2)


def test_an_index_written_by_pandas_is_set_aside(write):
    table = read(write(FRAME.to_csv()))
    assert (table.columns, table.set_aside) == (read(FRAME).columns, {"(first column)": "row labels"})


def test_a_row_of_missing_marks_is_kept(write):
    assert labels(read(write("a,b\nx,y\n?,*\ny,x\n")))["a"] == ["x", None, "y"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "the file is empty"),
        ("\n \n", "a.csv", "the table is empty"),
        ("a,b\n", "a.csv", "no rows"),
        ("a,b", "a.csv", "no rows"),
        ("a,b\n1,2\n", "a.csv", "only one row"),
        ("a\n1\n2\n", "a.csv", "only the column 'a'"),
        ("a:b\n1:2\n2:1\n", "a.csv", "--separator"),
        ("a,b\nx,1\nx,2\n", "a.csv", "two usable columns.*'a' is set aside .constant"),
        ("a,b,a\nx,y,z\ny,z,x\n", "a.csv", "columns 1 and 3 are both named 'a'"),
        ("a,,c\nx,y,z\ny,z,x\n", "a.csv", "column 2 has no name"),
        ("a,,c\nx,0,z\ny,0,x\n", "a.csv", "column 2 has no name"),
        (CLEAN + "Oslo,1\n", "a.csv", "'Oslo,1' has 2 cells.*header has 4"),
        (CLEAN + "Total,99,1,\n", "a.csv", "last row starts with 'Total'"),
        (CLEAN + ",,,\nSource: the clinic,,,\n,,,\n", "a.csv", "last row starts with 'Source: the clinic'"),
        (CLEAN + CLEAN, "a.csv", "data row 61 repeats the column names"),
        (CLEAN.replace(",yes", ',"yes', 1), "a.csv", "quotation mark before .* is never closed"),
        (CLEAN, "a.parquet", "Parquet"),
        (CLEAN, "a.xlsx", "not a workbook"),
        (CLEAN, "a.arff", "not valid ARFF"),
        (CLEAN, "a.csv.gz", "zlib"),
        (CLEAN, "a.zip", "unpack it first"),
        ("@relation r\n@attribute a {x,y}\n@data\nx\nz\n", "a.arff", "not valid ARFF.* z "),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_one_line_that_names_it(write, content, name, message):
    path = write(content, name)
    with pytest.raises(MbsplitError, match=message) as raised:
        read(path)
    assert str(raised.value).startswith(str(path))
    assert "\n" not in str(raised.value)


def test_what_is_no_table_is_refused(tmp_path):
    for data, message in [(tmp_path / "no.csv", "No such file"), (tmp_path, "no Parquet file"), ([1], "not list")]:
        with pytest.raises(MbsplitError, match=message):
            read(data)


@pytest.mark.parametrize(("limit", "size"), [("MAX_COLUMNS", 3), ("MAX_ROWS", 59), ("MAX_CELLS", 239)])
def test_limits(write, monkeypatch, limit, size):
    monkeypatch.setattr(limits, limit, size)
    for data in (write(CLEAN), FRAME):
        with pytest.raises(MbsplitError, match=f"the limit is {size}"):
            read(data)


def test_parquet_and_arrow_equal_their_frame(tmp_path):
    frame = FRAME.assign(
        size=pd.Categorical(["S", "L", None] * 20, ["S", "M", "L"]), code=pd.Categorical(np.arange(60) % 20)
    ).set_axis(np.arange(60)[::-1] ** 2)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=7)
    assert_same(read(tmp_path / "a.parquet"), read(frame))
    assert_same(read(pa.Table.from_pandas(frame)), read(frame))


def test_a_dictionary_that_is_only_storage_declares_no_order(tmp_path):
    table = pa.table({"a": pa.array(["z", "y", "z"]).dictionary_encode(), "b": [1, 2, None]})
    pq.write_table(table, tmp_path / "a.parquet")
    assert read(table).columns[0].states == read(tmp_path / "a.parquet").columns[0].states == ("y", "z")


def test_a_workbook_equals_its_frame(tmp_path):
    path = tmp_path / "a.xlsx"
    FRAME.to_excel(path, index=False, sheet_name="cases", startrow=3, startcol=1)
    book = openpyxl.load_workbook(path)
    book["cases"]["B2"] = "Patients"
    book.create_sheet("notes")["A1"] = "Collected in May"
    book.save(path)
    assert_same(read(path), read(FRAME))
    assert_same(read(path, header=4, decimal=","), read(FRAME))

    book["notes"]["B2"] = "by post"
    book.save(path)
    with pytest.raises(MbsplitError, match="'cases', 'notes' with --sheet"):
        read(path)
    with pytest.raises(MbsplitError, match="no sheet 'case'"):
        read(path, sheet="case")
    assert_same(read(path, sheet="cases"), read(FRAME))


def test_merged_cells_hold_their_value_throughout(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Patients"], ["town", "Scores"], [None, "before", "after"], ["Oslo", 1, 2], [None, 3], ["Bern", 2, 1]]
    for row in rows:
        book.active.append([None, *row])
    for block in ("B1:D1", "B2:B3", "C2:D2", "B4:B5", "C5:D5", "A1:A9", "F8:G9"):
        book.active.merge_cells(block)
    book.save(tmp_path / "a.xlsx")
    assert labels(read(tmp_path / "a.xlsx", header=3)) == {
        "town": ["Oslo", "Oslo", "Bern"],
        "before": ["1", "3", "2"],
        "after": ["2", "3", "1"],
    }
    with pytest.raises(MbsplitError, match="--header"):
        read(tmp_path / "a.xlsx")


def test_arff_keeps_declared_states_in_dense_and_sparse_rows(write):
    text = """% a comment
        @RELATION r
        @attribute\t'the size'\t{small, 'very large', unused}
        @attribute count integer [0,9]
        @attribute day date "yyyy-MM-dd"
        @data
        'very large', 2.0, 2020-01-02
        ?, 1, 2020-01-01
        {2 2020-01-01}
    """
    table = read(write(text, "a.arff"))
    assert table.columns[0].states == ("small", "very large", "unused")
    assert labels(table) == {
        "the size": ["very large", None, "small"],
        "count": ["2", "1", "0"],
        "day": ["2020-01-02", "2020-01-01", "2020-01-01"],
    }


def test_a_small_file_loads_no_heavy_library(write):
    script = """if True:
        import sys
        import mbsplit.knowledge
        from mbsplit.reading.options import ReadOptions
        print(sorted({"numpy", "pyarrow"} & sys.modules.keys()))
        from mbsplit.reading.encode import read_table
        read_table(sys.argv[1], ReadOptions())
        print(sorted({"pandas", "scipy", "networkx"} & sys.modules.keys()))
    """
    assert subprocess.check_output([sys.executable, "-c", script, write(CLEAN)], text=True).split() == ["[]", "[]"]


@pytest.mark.parametrize(
    ("name", "shape", "binned"),
    [
        ("adult.txt", (15, 32561), 5),
        ("credit-approval.txt", (16, 690), 6),
        ("letter.symbolic.arff", (17, 20000), 0),
        ("sachs.2005.continuous.txt", (11, 7466), 11),
        ("sachs.2005.discrete.txt", (11, 5400), 0),
        ("student-performance.txt", (33, 395), 4),
    ],
)
def test_real_files(shared, name, shape, binned):
    table = read(shared / "data" / name)
    assert table.codes.shape == shape
    assert sum(column.cuts is not None for column in table.columns) == binned
