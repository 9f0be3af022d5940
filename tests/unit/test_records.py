"""Files as people save them."""

import csv
import io
import json

import pytest
from conftest import HUMAN, MARKED

from pasa_core.text.records import Bad, read_texts

TEXT = f"Café “{MARKED}”; done."


def as_csv(rows, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(rows)
    return file.getvalue()


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row if isinstance(row, Bad) else row.fields["text"] for row in read_texts([path], "text")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path / "a.txt", TEXT.encode(encoding)) == [TEXT]
    assert read(tmp_path / "a.csv", as_csv([["text"], [TEXT]]).encode(encoding)) == [TEXT]
    assert read(tmp_path / "a.jsonl", json.dumps({"text": TEXT}, ensure_ascii=False).encode(encoding)) == [TEXT]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_csv_as_spreadsheets_save_it(tmp_path, delimiter):
    rows = [["Essays, spring term"], [], ["ID", " Text "], [1, TEXT], ["", ""], [], [2, HUMAN]]
    assert read(tmp_path / "A.CSV", as_csv(rows, delimiter)) == [TEXT, HUMAN]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        ("a.csv", "id,body\n1,words", "no header with a column 'text'"),
        ("a.csv", "id,text\n1,words, unquoted", "line 2: it has more cells"),
        ("a.csv", 'id,text\n1,"words\n2,more', "line 2: its quotation marks"),
        ("a.jsonl", '{"text": 5}', "line 1: 'text' is 5"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, name, content, cause):
    (complaint,) = read(tmp_path / name, content)
    assert isinstance(complaint, Bad)
    assert cause in complaint
