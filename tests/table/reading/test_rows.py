"""No row of data vanishes, and no other row intrudes."""

import numpy as np
import pytest

from denselet import read_table
from denselet.table.reading import delimited, read

HEADER = ["shop", "area", "rooms", "price"]


@pytest.fixture
def file(tmp_path):
    def write(content, separator=","):
        if not isinstance(content, str):
            content = "".join(separator.join(map(str, row)) + "\n" for row in content)
        (tmp_path / "t.csv").write_text(content, encoding="utf-8")
        return tmp_path / "t.csv"

    return write


def sales(count, seed=0):
    random = np.random.default_rng(seed)
    numbers = random.integers([300, 1, 50_000], [2000, 7, 400_000], (count, 3)).tolist()
    return [["nsew"[i % 4], a / 10, rooms, price] for i, (a, rooms, price) in enumerate(numbers)]


def total(rows, label="Razem"):
    return [label, *(round(sum(column), 1) for column in list(zip(*rows, strict=True))[1:])]


def flat(groups):
    return [row for group in groups for row in group]


def below(groups, label="Razem"):
    return flat([*group, total(group, label)] for group in groups)


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
@pytest.mark.parametrize(("opening", "closing"), [('"', '"'), ('"Big bolt', 'pipe 12"')])
@pytest.mark.parametrize(("column", "first", "last"), [(0, 1, 150), (0, 120, 121), (2, 5, 9)])
def test_stray_quotes_swallow_no_rows(file, separator, opening, closing, column, first, last):
    rows = [["item", "width", "kind"], *(["bolt", i, "steel"] for i in range(200))]
    rows[first][column], rows[last][column] = opening, closing
    with pytest.raises(ValueError, match=f"Line {first + 1} has a quote .* line {last + 1},"):
        read(file(rows, separator))


@pytest.mark.parametrize(
    "cell",
    ["1 Main St\nApt 4, Leeds", "Dear Ann\nyes, no\nwell, no\nso, yes\nbye, 12", "\nx\n", "a\n\nb"],
)
def test_cells_of_several_lines_are_read(file, cell):
    for key in ("7", "Ann"):
        path = file("key,text\n" + f'{key},"{cell}"\n8,b\n' * 20)
        assert read(path, as_written=["text"]).written["text"].tolist() == [cell, "b"] * 20


def test_lines_that_might_be_rows_get_a_note(file):
    notes = read(file('a,b\nx,y\nx,"u\nv,w"\nx,y\n')).notes
    assert notes == ["Read lines 3 to 4 as one row, as quotes join them."]


GROUPS = [sales(size, size) for size in (1, 9, 2, 1, 1, 30, 5, 12)]
DATA = flat(GROUPS)
HALVES = [GROUPS[:3], GROUPS[3:]]
WITH_TOTALS = {
    "last": [*DATA, total(DATA, "Yhteensä 2024")],
    "unlabelled": [*DATA, total(DATA, "")],
    "first": [total(DATA), *DATA],
    "both ends": [total(DATA), *DATA, total(DATA)],
    "one column": [*DATA, ["計", "", "", total(DATA)[3]]],
    "beside averages": [*DATA, ["Razem", 115.2, 3.4, total(DATA)[3]]],
    "rounded": [*DATA, ["Razem", round(total(DATA)[1]), "", round(total(DATA)[3], -3)]],
    "then an average": [*DATA, total(DATA), ["Średnia", *np.mean([r[1:] for r in DATA], 0)]],
    "then a remark": [*DATA, total(DATA), ["Source: made up", "", "", ""]],
    "subtotals": below(GROUPS),
    "first and subtotals": [total(DATA), *below(GROUPS, "")],
    "a group without": [*below(GROUPS[:-1]), *GROUPS[-1], total(DATA)],
    "nested": [*flat([*below(half), total(flat(half))] for half in HALVES), total(DATA)],
    "above groups": [total(DATA), *flat([total(group), *group] for group in GROUPS)],
}


@pytest.mark.parametrize("name", WITH_TOTALS)
def test_totals_are_left_out_by_their_arithmetic(file, name):
    for columns in (None, read(file([HEADER, *DATA])).columns):
        frame = read_table(file([HEADER, *WITH_TOTALS[name]]), columns=columns)
        assert frame.to_numpy().tolist() == DATA
        assert any("total" in note for note in frame.attrs["notes"])


def test_totals_of_rounded_amounts_with_decimal_commas(file):
    amounts = np.random.default_rng(0).uniform(10, 5000, 300)
    spelt = [f"{x:_.2f} €".replace(".", ",").replace("_", ".") for x in [*amounts, amounts.sum()]]
    frame = read_table(file([["Name", "Betrag"], *(["a", cell] for cell in spelt)], ";"))
    assert frame["Betrag"].tolist() == amounts.round(2).tolist()


@pytest.mark.parametrize("size", [3, 40, 700, 2100])
def test_totals_in_a_file_of_many_blocks(file, monkeypatch, size):
    monkeypatch.setattr(delimited, "_BLOCK", 5000)
    groups = [sales(size, seed) for seed in range(2100 // size)]
    pairs = [groups[start : start + 2] for start in range(0, len(groups), 2)]
    rows = flat([*below(pair), total(flat(pair))] for pair in pairs)
    frame = read_table(file([HEADER, total(flat(groups)), *rows]))
    assert frame.to_numpy().tolist() == flat(groups)


def test_a_first_row_that_only_seemed_a_total_is_not_lost(file, monkeypatch):
    rows = [HEADER, ["n", 9e9, 9e9, 9e9], *sales(2000)]
    assert len(read_table(file(rows))) == 2001
    monkeypatch.setattr(delimited, "_BLOCK", 5000)
    with pytest.raises(ValueError, match="is not their sum"):
        read(file(rows))


@pytest.mark.parametrize(
    "values",
    [
        [0] * 30,
        [0] * 29 + [1],
        [1, 2, 3],
        [1, 2, 3, 6],
        [10, 20, 30] * 20,
        [4, 4, 4, 4, 16],
        [1] + [2**i for i in range(25)],
        [3.7 * 2**i for i in range(12, 0, -1)],
        [1024 / 2**i for i in range(12)] * 9,
        [1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610, 987, 1597, 2584],
        [731.25, 731.25, 18.5, 18.5] * 20,
        np.random.default_rng(0).poisson(0.5, 3000).tolist(),
        np.random.default_rng(0).normal(size=3000).round(1).tolist(),
    ],
)
def test_chance_sums_are_data(file, values):
    frame = read_table(file([["name", "x", "y"], *(["a", x, 3 * x] for x in values)]))
    assert frame["x"].tolist() == values


def test_row_numbers_are_not_taken_for_totals_of_subtotals(file):
    groups = [sales(1 + seed % 3 * 4, seed) for seed in range(150)]
    numbers = iter(range(1, 10_000))
    rows = [[*row, "" if row[0] == "Razem" else next(numbers)] for row in below(groups)]
    frame = read_table(file([[*HEADER, "number"], *rows]))
    assert frame["number"].tolist() == list(range(1, 751))


def test_the_branches_of_an_outline_stay(file):
    rows = flat(
        [[f"g{i}", "", *total(group)[1:]], *(["", *row] for row in group)]
        for i, group in enumerate(GROUPS)
    )
    frame = read_table(file([["group", *HEADER], *rows]))
    assert len(frame) == len(rows)
    assert "alone name their groups" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    "row", ["west,tbd,", ",tbd,ask", "far west end,,", ",,", "Total,1,2", ",,2", "Max,,"]
)
@pytest.mark.parametrize("header", ["shop,area,rooms\n", ""])
def test_every_row_to_predict_is_kept(file, header, row):
    body = "n,50,2\ns,61,3\ne,75,2\ns,44,1\n"
    types = dict.fromkeys(["area", "rooms"] if header else ["2", "3"], "text")
    columns = read(file(header + body), types=types).columns
    for content in (f"{row}\n{body}", f"{body}{row}\n"):
        assert len(read(file(header + content), columns=columns).frame) == 5


@pytest.mark.parametrize("header", ["x\n", ""])
def test_blank_rows_of_a_single_column_are_predicted(file, header):
    columns = read(file(header + "1.5\n2.5\n7\n")).columns
    frame = read(file(header + '\n1.5\n\n2\n""\n\n'), columns=columns).frame
    assert frame.iloc[:, 0].fillna(0).tolist() == [0, 1.5, 0, 2, 0, 0]


def test_words_in_the_first_row_to_predict_are_no_units(file):
    columns = read(file([HEADER, *DATA]), types={"area": "text", "rooms": "text"}).columns
    rows = [HEADER[:3], ["west", "tbd", "ask"], *(row[:3] for row in DATA)]
    assert read(file(rows), columns=columns).frame["area"][0] == "tbd"


def test_what_cannot_be_data_is_skipped_at_prediction(file):
    columns = read(file([HEADER, *DATA])).columns
    rows = [["Offers"], HEADER, ["", "m²", "[count]", "EUR"], *DATA, ["Source: made up"]]
    table = read(file(rows), columns=columns)
    assert (table.frame.to_numpy().tolist(), len(table.notes)) == (DATA, 3)


@pytest.mark.parametrize(
    ("row", "rows"), [("west,tbd,ask", 5), ("west,not known,on request", 5), ("name,m²,n", 4)]
)
def test_stray_words_in_the_first_row_to_train_on_are_no_units(file, row, rows):
    assert (
        len(read(file(f"shop,area,rooms\n{row}\nn,50,2\ns,61,3\ne,75,2\ns,44,1\n")).frame) == rows
    )


@pytest.mark.parametrize("spell", ["{} kg".format, lambda n: f"{n // 60}:{n % 60:02}"])
def test_totals_of_numbers_with_units_and_of_durations(file, spell):
    amounts = [row[3] for row in DATA]
    rows = [["name", "amount"], *(["a", spell(n)] for n in amounts), ["Razem", spell(sum(amounts))]]
    assert len(read_table(file(rows))) == len(amounts)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("5 kg,3 m,w\n6 kg,4 m,x\n7 kg,2 m,y\n", ["1", "2", "3"]),
        ("08:30,w\n09:30,x\n10:15,y\n", ["1", "2"]),
        ("2B,08:00\n1,5\n4,2\n3,3\n", ["2B", "08:00"]),
    ],
)
def test_a_first_row_in_the_units_of_the_rest_is_no_header(file, content, names):
    frame = read_table(file(content))
    assert (list(frame), len(frame)) == (names, 3)


def test_turkish_text_is_read(tmp_path):
    towns = ["İstanbul", "Eskişehir", "Diyarbakır", "Muğla"]  # noqa: RUF001
    (tmp_path / "t.csv").write_text("\n".join(["town", *towns * 9]), encoding="cp1254")
    assert read_table(tmp_path / "t.csv")["town"].tolist() == towns * 9
