"""Key rules and credentials in CSV, Markdown and HTML tables, and in lists of rows."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundlog.db.redaction.credentials import REDACTED, scrub
from roundlog.db.redaction.masking import MASKED, parse_rules
from tests.redaction.test_masking import both

masker = parse_rules('[[rule]]\nkey = "name"\n[[rule]]\nkey = "Date of birth"')

TABLES = [
    "id,name,city\n1,«Erika»,Graz\n2,«Max»,Linz\n",
    "name,city\r\n«Erika»,Graz\r\n«Max»,Linz",
    "id;city;NAME\r1;Graz;«Erika»\r",
    "id\tcustomer.name\tdate of birth\n1\t«Muster, Erika»\t«1990-01-01»\n",
    "id|name|city\n|«Erika»|Graz\n",
    '\ufeff"name","city"\n"«Muster, ""Eri""»","Graz"\n"«two\nlines»",Linz\n',
    'note,name\n"a,\nb",«Erika»\n5" nail,«Max»\n',
    "id, name, city\n1, «Erika», Graz\n2, , Linz\n",
    "sep=;\nCustomers;;\n2026-01-01;;\n\nid;name;city\n1;«Erika»;Graz\n\n;;\n2;«Max»;Linz\n\nTwo rows",
    "id,name,city\n1,«Muster», «Erika»,Graz\n2,«Max»\n3\n",
    "id,name\n1,«Erika\0»\nid,name\n2,«Max»\n",
    "id,name\n1,«Erika»\n\nname;sku;price\n«Lamp»;7;9.50\n",
    "id,url,name\n1,https://x.example/?a=1&amp;b=2%2C3,«Erika»\n",
    'id,name\n1,«"Erika Mu',
    "name\n«Erika»\n\n«Max»\n",
    "Found these: id,name\n1,«Erika»\n",
    "id,7\nname,«Erika»",
    "id,file_name,names\n1,a.txt,3\n",
    "Please give your name, city and phone\nand we call, soon",
    'cut [\n  "id",\n  "name",\n  "city",\n  "zip"',
    "Orders:\n\n| id | **Name** | city |\n|---|:--|--:|\n| 1 | «Erika» | Graz |\n2 | «Max» | Linz\n\nEnd",
    "name | city\n--- | ---\n«Erika» | Graz\nThat is all.",
    "| Field | Value |\n|---|---|\n| name | «Erika» |\n| city | Graz |\n",
    "+----+-------+\n| id | name  |\n+----+-------+\n| 1  | «Erika» |\n+----+-------+\n",
    "<table><tr><th>id</th><th>Name</th><th>city</th></tr>"
    "<tr><td>1</td><td>«Erika»</td><td>Graz</td></tr></table>",
    '<TABLE><THEAD><TR><TH class="a"><b>name</b>\n<TH>id<TBODY><TR><TD>«<a href=x>Erika</a>»<TD>1</TABLE>',
    "<table><tr><td>id</td><td>name</td></tr><tr><td>1</td><td>«Erika»</td></tr></table>",
    "<tr><th>a<th>b<th>Date&nbsp;of birth<tr><td colspan='2'>x<td>«1990»"
    "<tr><td rowspan=2>x<td>y<td>«1991»<tr><td>z<td>«1992»",
    "<table><tr><th>a<th>name<tr><td><table><tr><td>1<td>2</table><td>«Erika»</table>"
    "<table><tr><td>3<td>4</table>",
    "<table><tr><th>name</th><td>«Erika»</td><td>«Max»</td></tr><tr><th>city</th><td>Graz</td></tr></table>",
    "<table><tr><td>id</td><td>7</td></tr><tr><td>name</td><td>«Erika»</td></tr>"
    "<tr><td>city</td><td>Graz</td></tr>",
    "<table><tr><th>id<th>name<tr><!-- <td>x --><td>1<td>«Erika Mu",
]


def sent_and_stored(case):
    return both(case if case.count("«") == case.count("»") else case + "»")


@pytest.mark.parametrize("case", TABLES)
def test_only_the_keys_cells_change(case):
    sent, stored = sent_and_stored(case)
    assert masker.mask(sent, None) == stored
    assert masker.mask(stored, None) == stored


@pytest.mark.parametrize("case", TABLES)
def test_no_cell_is_left_in_a_string_in_json(case):
    sent, _ = sent_and_stored(case)
    masked = json.loads(masker.mask(json.dumps({"table": sent, "after": "a,b,c\n1,2,3"}), None))
    assert masked["after"] == "a,b,c\n1,2,3"
    assert [cell for cell in case.replace("»", "«").split("«")[1::2] if cell in masked["table"]] == []


def test_a_quote_that_never_closes_hides_no_later_row():
    assert "Max" not in masker.mask('note,name\n"open,Erika\nb,Max\n', None)


@pytest.mark.parametrize(
    "body",
    [
        "<table><tr><th>name<tr><td>" * 30,
        "<td rowspan=99>name<tr>" * 40,
        "name,a\n" * 20_000,
        '[["name"], [' * 500,
    ],
    ids=["deep", "spanning", "headings", "rows in rows"],
)
def test_a_table_that_cannot_be_followed_is_withheld_with_its_error(body):
    assert masker.mask(body, None) is None
    assert masker.mask_error("Erika is blocked", None, body) is None
    assert masker.mask_error(body, None, None) is None


def test_a_masked_cell_goes_from_the_error_too():
    body = "<table><tr><th>name<tr><td><b>Erika</b></table>"
    assert masker.mask_error("Erika is blocked", None, body) == f"{MASKED} is blocked"


LISTS = [
    '[["id", "Name", "city"], [1, "«Erika»", "Graz"], [2, ‹7›, "Linz"], [], [3], [4, ‹{"a": [1]}›, null]]',
    '{"values": [["Title"], ["Price [EUR]", 2026, "customer.name"], ["a\\"]", 1.5, "«Erika»"]], "n": [[1]]}',
    '[\n  [\n    "id",\n    "name"\n  ],\n  [\n    [1, 2],\n    "«Erika»"\n  ]\n]',
    '{"columns": ["name", "city"], "index": [0, 1], "data": [["«Erika»", "Graz"], ["«Max»", "Linz"]]}',
    '[["id", "name", "x"], [1, "«Erika»", [["a", "name"], [1, "«Max»"]]], [2, "«Eva»", 3]]',
    '[["id", 7], ["name", "«Erika»"], ["date of birth", "«1990»"]]',
    '{"a": [["id", "name"], [1, "«Erika»"]], "b": [["id", "sku"], [1, "Lamp"]]}',
    "Rows: [['id', 'name'], [1, '«Erika»'], [2, \"«O'Neil»\"]]",
    'Cut: [["id", "name"], [1, "«Erika»"], [2, "«Max Mu',
    '{"fields": ["name", "city"], "total": 2, "more": {"points": [[1, 2]]}}',
    '[["id", "file_name"], [1, "a.txt"]]',
]


@pytest.mark.parametrize("case", LISTS)
def test_a_list_of_rows_is_a_table(case):
    sent, stored = sent_and_stored(case)
    assert masker.mask(sent, None) == stored
    assert masker.mask(stored, None) == stored
    assert json.loads(masker.mask(json.dumps({"result": sent}), None)) == {"result": stored}


@pytest.mark.parametrize(
    "case",
    [
        "user,password,city\nbob,«hunter2»,Graz\neva,«Zx9!k»,Linz\n",
        "API key;shop\r\n«4f9a1c7e2b»;outdoor-eu\r\n",
        "id\tclient_secret\n1\t«a1b2c3»",
        "| user | **accessToken** |\n|---|---|\n| bob | «a1b2c3» |\n| eva | expired |",
        "| Field | Value |\n|---|---|\n| password | «hunter2» |\n| user | bob77 |",
        "<table><tr><th>user<th>Password<tr><td>bob77<td>«hunter2»</table>",
        '[["user", "password"], ["bob77", "«hunter2»"], ["eva", ‹123456›], ["max", null]]',
        "| name | type |\n|---|---|\n| password | varchar(255) |\n| api_key | string, required |",
        "key,token,page_token\ncolor_1,tok_17,a1b2c3",
        "id,has_password\n1,true\n2,0",
        "Missing field: password\nhttps://docs.example.com/errors/17",
        "Invalid fields: password, email\nrequest-4f9a1c\nPlease try again, later",
        "Enter your password, then go on\nstep-2b,step-3c",
        "1 validation error for User\npassword\n  string_too_short",
    ],
)
def test_a_column_of_secrets_goes_with_no_rule(case):
    sent, stored = both(case)
    stored = stored.replace(MASKED, REDACTED)
    assert scrub(sent) == stored
    assert json.loads(scrub(json.dumps([sent]))) == [stored]


values = st.recursive(st.none() | st.integers() | st.text('a",[]\\ü', min_size=1), st.lists, max_leaves=3)


@settings(max_examples=50)
@given(st.permutations(["id", "name", "note"]), st.lists(st.tuples(values, values, values), max_size=3))
def test_a_list_of_rows_is_masked_in_that_column_only(headings, rows):
    _, *masked = json.loads(masker.mask(json.dumps([headings, *rows]), None))
    expected = [dict(zip(headings, row, strict=True)) | {"name": MASKED} for row in rows]
    assert [dict(zip(headings, row, strict=True)) for row in masked] == expected


cells = st.text('ab ,;\t|"\nü', max_size=6).map("x{}y".format)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.permutations(["id", "name", "note"]),
    st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_library_reads_is_masked_in_that_column_only(headings, rows, delimiter, quoting):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([headings, *rows])
    masked = io.StringIO(masker.mask(file.getvalue(), None), newline="")
    expected = [dict(zip(headings, row, strict=True)) | {"name": MASKED} for row in rows]
    assert list(csv.DictReader(masked, delimiter=delimiter)) == expected
