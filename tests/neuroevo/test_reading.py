"""Tables as people save them."""

import re

import numpy as np
import pandas as pd
import pytest

from neuroevo.data import open_data

CLEAN = "größe,count,kind,zip,day\n" + "".join(
    f"{i / 8 - 1},{i * i if i != 3 else ''},{'ab'[i % 2]},0{i % 3},2020-01-{i + 1:02}\n"
    for i in range(24)
)


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    data = open_data(path, **options)
    return data.form.frame(data.rows, data.labels)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "t.csv"


def test_the_clean_file(file):
    frame = read(file, CLEAN, target="kind")
    assert list(frame.dtypes.astype(str)) == ["float64", "Int64", "str", "str", "datetime64[us]"]
    assert frame.iloc[2].tolist() == [-0.75, 4, "a", "02", pd.Timestamp("2020-01-03")]
    assert frame["count"].isna().tolist() == [i == 3 for i in range(24)]


VARIANTS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "spaces and quotes": re.sub(",([ab]),", r', "\1",', CLEAN),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "excel's hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "trailing": CLEAN.replace("\n", ",\n"),
    "title": "Measurements\n\n" + CLEAN.replace("\n", "\n\n", 3) + ",,\n \n,,,,\n",
    "padded title": "Measurements,,,,\nExported,today,,,\n,,,,\n" + CLEAN,
    "index": "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.split())),
    "dashes": CLEAN.replace("\n", "\n-,-,,-,-\n", 1),
    "question mark": CLEAN.replace(",,", ", ?,"),
    "n/a": CLEAN.replace(",,", ",N/A,"),
    "currency": re.sub(r"(?m)^(-?[\d.]+),", r"\1 €,", CLEAN),
    "day first": re.sub(r"2020-01-(\d\d)", r"\1.01.2020", CLEAN),
    "month first": re.sub(r"2020-01-(\d\d)", r"1/\1/2020", CLEAN),
    "units": re.sub(r"(?m)^(-?[\d.]+),", r"\1 kg,", CLEAN),
    "excel's dates": re.sub(r"2020-01-(\d\d)", r"\1-Jan-20", CLEAN),
    "twelve hours": re.sub(r"2020-01-(\d\d)", r"01/\1/20 12:00 AM", CLEAN),
    "month's name": re.sub(r"2020-01-(\d\d)", r"\1 Jan 2020", CLEAN),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_csv_as_people_save_it_reads_like_the_clean_one(file, name):
    pd.testing.assert_frame_equal(
        read(file, VARIANTS[name], target="kind"), read(file, CLEAN, target="kind")
    )


def test_parquet_excel_and_no_header_read_like_it_too(file, tmp_path):
    clean = read(file, CLEAN)
    clean.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="About")
        clean.to_excel(book, index=False, startrow=2)
    for name in ("t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(read(tmp_path / name), clean)
    bare = read(file, CLEAN.partition("\n")[2])
    pd.testing.assert_frame_equal(bare, clean.set_axis([f"x{i}" for i in range(5)], axis=1))


@pytest.mark.parametrize("line", ["1.722;1.058,4", "1,722;1,058.4", "1 722;1\xa0058,4"])
def test_thousands_follow_the_decimal_mark_of_the_whole_file(file, line):
    assert read(file, "a;b\n" + f"{line}\n" * 30).iloc[0].tolist() == [1722, 1058.4]


@pytest.mark.parametrize(
    ("header", "line", "columns", "row"),
    [
        ("", "-2.5e+01", ["x0"], [-25]),
        ("height (cm)\n", "1.5", ["height (cm)"], [1.5]),
        ("# a b\n", "1.5 2", ["a", "b"], [1.5, 2]),
        ("2019,2020\n", "1.5,2.5", ["2019", "2020"], [1.5, 2.5]),
        ("town,2019,2020\n", "New York,1.5,2.5", ["town", "2019", "2020"], ["New York", 1.5, 2.5]),
        ("a,flag\n", "1.5,True", ["a", "flag"], [1.5, True]),
        ("", "red,NA", ["x0", "x1"], ["red", "NA"]),
        ("colour,land\n", 'red,"NA, or\nnot"', ["colour", "land"], ["red", "NA, or\nnot"]),
    ],
)
def test_headers_are_told_from_data(file, header, line, columns, row):
    frame = read(file, header + f"{line}\n" * 30)
    assert (list(frame), frame.to_numpy().tolist()) == (columns, [row] * 30)


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("writer", ["numpy", "pandas", "pandas-index"])
def test_unnamed_columns_lose_no_row_and_gain_none(file, writer, columns, rng):
    rows = rng.random((30, columns))
    if writer == "numpy":
        np.savetxt(file, rows, delimiter=",")
    else:
        pd.DataFrame(rows).to_csv(file, index=writer == "pandas-index")
    np.testing.assert_array_equal(open_data(file).rows, rows)


def test_types_can_be_given_and_columns_left_out(file):
    doubtful = re.sub(r"2020-01-(\d\d)", lambda m: f"{int(m[1]) % 12 + 1}/02/2020", CLEAN)
    types = {"zip": "integer", "count": "categorical", "day": "%d/%m/%Y"}
    frame = read(file, doubtful, types=types, exclude="kind")
    assert frame.iloc[2].tolist() == [-0.75, 4, 2, pd.Timestamp("2020-02-04")]
    assert open_data(file, types=types).form.categorical == (False, True, True, False, False)
    with pytest.raises(ValueError, match="may be %d/%m/%Y or %m/%d/%Y"):
        open_data(file)


@pytest.mark.parametrize(
    ("old", "new", "options", "cause"),
    [
        (",16,", ",inf,", {}, "'count' has 'inf' among its numbers"),
        (",16,", ",many,", {}, "'count' has 'many' among its numbers"),
        (CLEAN, "a;kind\n" + "1,600;x\n" * 30, {}, "decimals or thousands"),
        (CLEAN, "a;kind\n" + "37.255;x\n980;y\n" * 30, {}, "whose point may mark decimals"),
        (CLEAN, "height\n" + "57,64\n" * 30, {}, "one column with decimal commas"),
        (",16,", ",16,7,", {}, "6 cells on line 6"),
        (",16,a", ",16,", {"target": "kind"}, "is empty in row 5"),
        (",2020-01-09", ',"2020-01-09', {}, "quote that is not closed"),
        ("2020-01-09", "soon", {}, "'soon' among its dates"),
        (",day", "", {}, "4 names in its header"),
        (CLEAN, "a,b\n" + '"65,365","1,2"\n' * 30, {}, "decimals or thousands"),
        (
            CLEAN,
            "a,b\n" + "".join(f"{i},x\n<3,y\n" for i in range(40)),
            {},
            "'<3' among its numbers",
        ),
        ("count", "größe", {}, "two columns called"),
        ("", "", {"target": "sort"}, "no column 'sort'"),
        ("", "", {"exclude": ["sort"]}, "no column 'sort'"),
        ("", "", {"types": {"kind": "colour"}}, "Unknown type"),
        ("", "", {"types": {"kind": "continuous"}}, "'kind' has 'a' among its numbers"),
        ("", "", {"types": {"kind": "date"}}, "not all dates"),
        ("", "", {"target": "kind", "exclude": ["kind"]}, "is excluded"),
        (CLEAN, "", {}, "no rows"),
    ],
)
def test_a_faulty_csv_is_refused_with_the_place(file, old, new, options, cause):
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(file, CLEAN.replace(old, new), **options)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "csv"])
def test_a_foreign_file_is_refused(tmp_path, suffix, rng):
    with pytest.raises(ValueError, match=f"t.{suffix}"):
        read(tmp_path / f"t.{suffix}", rng.bytes(3000))


NUMBERS = np.random.default_rng(0).integers(10**8, 10**9, 600)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("ssn", [f"078-05-{i % 40:04}" for i in range(600)], "identifier"),
        ("CUSTOMERID", NUMBERS[np.arange(600) % 40], "identifier"),
        ("phone1", np.where(np.arange(600) % 9, NUMBERS, np.nan), "identifier"),
        ("x", 10 * NUMBERS[np.arange(600).clip(1)], "identifier"),
        ("x", np.arange(600), "identifier"),
        ("name", [f"Person{i % 60}" for i in range(600)], "identifier"),
        ("x", ["ok", "a@b.org"] + ["none"] * 598, "identifier"),
        ("x", [f"call the doctor on line {i}" if i < 20 else "ok" for i in range(600)], "text"),
        ("ticket", [f"{'' if i % 4 else 'A/'}{n}" for i, n in enumerate(NUMBERS)], "identifier"),
        ("minutes_on_phone", NUMBERS % 500, "integer"),
        ("population", NUMBERS, "integer"),
        ("x", np.arange(1420, 2020), "integer"),
        ("store_id", [f"s{i % 9}" for i in range(600)], "categorical"),
        ("zip", [str(10_000 + i % 30) for i in range(600)], "categorical"),
        ("charges", [" ", *(str(n / 100) for n in NUMBERS[1:])], "continuous"),
        ("x", pd.date_range("2020", periods=600).astype("str"), "date"),
        ("x", [f"{i // 60}:{i % 60:02}" for i in range(600)], "date"),
    ],
)
def test_identifiers_are_told_from_data(name, values, kind):
    assert open_data(pd.DataFrame({name: values, "z": 0.5})).form.columns[0].kind == kind
