"""One text, saved in each form that people bring."""

import html
import io
import json
import re
import textwrap
import zipfile
from email.message import EmailMessage

import docx
import odfdo
import openpyxl
import pyarrow.parquet
import pypdf
import pytest
from conftest import HUMAN
from reportlab.pdfgen.canvas import Canvas

from pasa_core.text import documents
from pasa_core.text.records import Bad, read_texts

TEXT = f"A café & “more”.\n{HUMAN[:900]}."
LINES = TEXT.split("\n")


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def pdf(lines, **options):
    def save(file):
        canvas = Canvas(file, **options)
        for number, line in enumerate(lines):
            canvas.drawString(40, 800 - 14 * (number % 8), line)
            if number % 8 == 7:
                canvas.showPage()
        canvas.showPage()
        canvas.save()

    return saved(save)


def word():
    document = docx.Document()
    first = document.add_paragraph(LINES[0][:4])
    first.add_run(LINES[0][4:]).bold = True  # in the middle of a word
    document.add_table(1, 1).cell(0, 0).text = "\n".join(LINES[1:])
    return saved(document.save)


def word_with_footnote():
    document = docx.Document()
    document.add_paragraph(LINES[0])
    document.save(file := io.BytesIO())
    note = f"<w:footnote><w:p><w:r><w:t>{html.escape(' '.join(LINES[1:]))}</w:t></w:r></w:p></w:footnote>"
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/footnotes.xml", f"<w:footnotes {docx.oxml.ns.nsdecls('w')}>{note}</w:footnotes>")
    return file.getvalue()


def open_document():
    document = odfdo.Document("text")
    document.body.clear()
    document.body.extend([odfdo.Header(1, LINES[0]), *map(odfdo.Paragraph, LINES[1:])])
    return saved(document.save)


def web_page():
    body = "".join(f"<p class='noise'>{html.escape(line)}</p>" for line in LINES).replace(
        "score ", "<b>sc</b>ore&nbsp;"
    )
    return f"<!DOCTYPE html><html><head><title>noise</title><style>noise</style></head><script>noise</script>{body}"


def mail(content, **options):
    message = EmailMessage()
    message["Subject"] = "noise"
    message.set_content(content, **options)
    return message.as_bytes()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["noise"])
    sheet = book.create_sheet()
    for row in (["Essays"], [], ["id", None, "Text"], [1, None, TEXT]):
        sheet.append(row)
    return saved(book.save)


FORMS = {
    "a.pdf": lambda: pdf(textwrap.wrap(TEXT, 90, break_on_hyphens=False)),
    "a.docx": word,
    "word without a suffix": word,
    "footnote.docx": word_with_footnote,
    "a.odt": open_document,
    "a.rtf": lambda: (
        "{\\rtf1\\ansi{\\fonttbl{\\f0 noise;}}" + re.sub(r"[^ -~]", lambda c: f"\\u{ord(c[0])}?", TEXT) + "}"
    ).encode(),
    "a.html": lambda: web_page().encode(),
    "saved page.txt": lambda: web_page().encode("cp1252"),
    "a.md": TEXT.encode,
    "quoted-printable.eml": lambda: mail(TEXT, cte="quoted-printable"),
    "bare CR mail.txt": lambda: mail(TEXT, cte="quoted-printable").replace(b"\n", b"\r"),
    "trailing spaces.eml": lambda: mail(TEXT, cte="base64").replace(b"\n", b"  \r\n"),
    "saved again.eml": lambda: mail(TEXT, cte="base64").decode().encode("utf-16"),
    "base64 mail.txt": lambda: mail(web_page(), subtype="html", cte="base64"),
    "a.xlsx": workbook,
    "a.parquet": lambda: saved(lambda file: pyarrow.parquet.write_table(pyarrow.table({"text": [TEXT]}), file)),
    "list.json": lambda: json.dumps([{"text": TEXT}], indent=1).encode(),
    "jsonl.txt": lambda: json.dumps({"text": TEXT}).encode() + b"\n",
    "stray byte.txt": lambda: TEXT.encode() + b" \x96",
}


def read(tmp_path, name, content, field="text"):
    (tmp_path / name).write_bytes(content)
    return [row if isinstance(row, Bad) else row.fields[field] for row in read_texts([tmp_path / name], field)]


@pytest.mark.parametrize("name", FORMS)
def test_every_word_is_read_and_nothing_else(tmp_path, name, capfd):
    (text,) = read(tmp_path, name, FORMS[name]())
    assert re.findall(r"\w+", text) == re.findall(r"\w+", TEXT)
    assert not capfd.readouterr().err


def locked_pdf():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(["words"])))
    writer.encrypt("secret")
    return saved(writer.write)


def zipped(name, size):
    def save(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, bytes(size))

    return saved(save)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: pdf([]), "may be a scan"),
        ("a.pdf", locked_pdf, "locked with a password"),
        ("a.pdf", lambda: pdf(["words"] * 40), "the limit is 3"),
        ("a.pdf", lambda: pdf(["words"])[:300], "may be damaged"),
        ("a.docx", lambda: documents.OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
        ("a.doc", lambda: documents.OLD_OFFICE, "Save it as .docx"),
        ("a.docx", lambda: zipped("word/document.xml", 2000), "unpacks to more"),
        ("a.xlsx", lambda: zipped("xl/workbook.xml", 2000), "unpacks to more"),
        ("a.zip", lambda: zipped("a.txt", 10), "Unpack it"),
        ("a.parquet", lambda: b"PAR1", "may be damaged"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, monkeypatch, capfd, name, content, cause):
    monkeypatch.setattr(documents, "MAX_PAGES", 3)
    monkeypatch.setattr(documents, "MAX_UNPACKED", 1000)
    (complaint,) = read(tmp_path, name, content())
    assert isinstance(complaint, Bad)
    assert cause in complaint
    assert not capfd.readouterr().err


def test_a_missing_field_is_said_once_with_the_option_that_works(tmp_path):
    row = {"model": "m", "turns": [{"content": "Hi"}, {"content": {"answer": TEXT}}]}
    content = (json.dumps(row) + "\n").encode() * 30
    (complaint,) = read(tmp_path, "a.jsonl", content)
    assert "25 more" in complaint
    assert "--field 'turns[-1].content.answer'" in complaint
    assert read(tmp_path, "a.jsonl", content, "turns[-1].content.answer") == [TEXT] * 30


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", 'id\ttext\n1\t"Go," she said.\n2\t"Open\n3\tend', ['"Go," she said.', '"Open', "end"]),
        ("a.tsv", 'id\ttext\n1\t"""Go,"" she\nsaid."', ['"Go," she\nsaid.']),
        ("answer.txt", '{"name": "Ann"}', ['{"name": "Ann"}']),
        ("a.csv", '"student\nname",text\nAnn,words', ["words"]),
        ("a.csv", ",note,note,text,\n1,a,b,words,", ["words"]),
    ],
)
def test_awkward_tables(tmp_path, name, content, texts):
    assert read(tmp_path, name, content.encode()) == texts


def test_blank_and_repeated_columns_lose_nothing(tmp_path):
    (tmp_path / "a.csv").write_text(",note,note,text\n1,a,b,words")
    (row,) = read_texts([tmp_path / "a.csv"], "text")
    assert row.fields == {"column 1": "1", "note": "a", "note 2": "b", "text": "words"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_a_table_larger_than_a_chunk(tmp_path, encoding):
    texts = [f"{number} é😀 ਊ" * 30 for number in range(5000)]
    assert read(tmp_path, "a.csv", "\r\n".join(["text", *texts]).encode(encoding)) == texts


def test_a_linked_folder_is_read_once(tmp_path):
    for folder in ("given", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere" / "a.txt").write_text("words")
    (tmp_path / "given" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "back").symlink_to(tmp_path / "given")
    assert [row.fields["text"] for row in read_texts([tmp_path / "given"], "text")] == ["words"]
