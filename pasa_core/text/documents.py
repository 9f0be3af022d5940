"""The text of a document: PDF, Word, OpenDocument, RTF, a web page or mail. Each library loads when it is needed."""

import codecs
import io
import logging
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from pathlib import PurePath

import regex

from ..errors import PasaError
from ..limits import MAX_TEXT, check_text
from .encoding import decode

MAX_DOCUMENT, MAX_UNPACKED = 200_000_000, 400_000_000  # bytes
MAX_PAGES = 2000
ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WEB_PAGE = regex.compile(
    rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--.{0,2000}?-->\s*)*<(!doctype html|html)", regex.S
)
_MAIL = regex.compile(rb"(?i)(From .*\n)?([!-9;-~]+:.*\n([ \t].*\n)*)*(MIME-Version|Content-Transfer-Encoding):")
_BLOCKS = "p div br li tr td th h1 h2 h3 h4 h5 h6 blockquote pre section article header footer dt dd figcaption"


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Keep a library's complaints off standard error, and turn its failure into advice."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except PasaError:
        raise
    except Exception as error:  # each library has errors of its own
        raise PasaError(f"{name} cannot be read as {kind}: it may be damaged. Save it again, or as text.") from error


def check_unpacked_size(archive: zipfile.ZipFile, name: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED:
        raise PasaError(f"{name} unpacks to more than the limit of {MAX_UNPACKED:,} bytes.")


def locked(name: str) -> PasaError:
    return PasaError(f"{name} is locked with a password. Save a copy without one.")


def check_not_locked(data: bytes, name: str) -> None:
    """Office wraps a locked file in its old format."""
    if data.startswith(OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise locked(name)


def _pdf(data: bytes, name: str) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise locked(name)
    if len(reader.pages) > MAX_PAGES:
        raise PasaError(f"{name} has {len(reader.pages):,} pages; the limit is {MAX_PAGES:,}. Split it.")
    if not (text := "\n".join(page.extract_text().strip() for page in reader.pages)).strip():
        raise PasaError(f"{name} holds no text: it may be a scan. Run text recognition (OCR) on it first.")
    return text


def _office(data: bytes, name: str) -> str:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked_size(archive, name)
    entries = archive.namelist()
    if "word/document.xml" in entries:
        import docx
        from docx.oxml import parse_xml
        from docx.oxml.ns import qn

        # All paragraphs, also in tables and text boxes; and all runs, also those of tracked insertions.
        notes = [
            parse_xml(archive.read(part)) for part in ("word/footnotes.xml", "word/endnotes.xml") if part in entries
        ]
        parts = [docx.Document(io.BytesIO(data)).element.body, *notes]
        paragraphs = (paragraph for part in parts for paragraph in part.iter(qn("w:p")))
        runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom or self::w:r)]//w:r"
        return "\n".join("".join(run.text for run in paragraph.xpath(runs)) for paragraph in paragraphs)
    if "META-INF/manifest.xml" in entries and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise locked(name)
    if "content.xml" in entries:
        import odfdo

        blocks = odfdo.Document(io.BytesIO(data)).body.get_elements(
            "(.//text:p | .//text:h)[not(ancestor::text:p or ancestor::text:h or ancestor::text:tracked-changes)]"
        )
        return "\n".join(block.inner_text for block in blocks)
    raise PasaError(f"{name} is a zipped file, but no Word or OpenDocument text. Unpack it, or save it as text.")


def _old_office(data: bytes, name: str) -> str:
    check_not_locked(data, name)
    raise PasaError(f"{name} is an old Word or an Outlook file. Save it as .docx, .eml or text.")


def _rtf(data: bytes, name: str) -> str:
    from striprtf.striprtf import rtf_to_text

    return rtf_to_text(decode(data, name), errors="replace")


def _visible(html: str | bytes) -> str:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "lxml")
    for hidden in page.find_all(["head", "script", "style", "template", "noscript"]):
        hidden.decompose()
    for block in page.find_all(_BLOCKS.split()):
        block.insert(0, "\n")
        block.append("\n")
    return regex.sub(r"\s*\n\s*\n\s*", "\n\n", page.get_text()).strip()


def _web_page(data: bytes, name: str) -> str:
    return _visible(decode(data, name))


def _mail(data: bytes, name: str) -> str:
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # an editor saved it again
        data = decode(data, name).encode()
    # The parser wants LF or CRLF, and takes a line of spaces for part of a header.
    data = regex.sub(rb"[ \t]*(\r\n?|\n)", b"\n", data).lstrip()
    body = message_from_bytes(data, policy=policy.default).get_body(("plain", "html"))
    if body is None:
        raise PasaError(f"{name} is a mail with no text. Save its attachments, and check those.")
    text = body.get_content() if body.get_content_charset() else decode(body.get_payload(decode=True), name)  # type: ignore[arg-type]
    return _visible(text) if body.get_content_subtype() == "html" else text


def reader_for(data: bytes, name: str) -> tuple[str, Callable[[bytes, str], str]] | None:
    """What kind of document it is, and its reader; None for plain text, which includes Markdown."""
    suffix, top = PurePath(name).suffix.lower(), data[:20_000]
    kinds = (
        ("a PDF", _pdf, top.startswith(b"%PDF-") or suffix == ".pdf"),
        ("a Word or OpenDocument file", _office, top.startswith(ZIP)),
        ("an Office file", _old_office, top.startswith(OLD_OFFICE)),
        ("rich text (RTF)", _rtf, top.startswith(b"{\\rtf")),
        ("a mail", _mail, suffix in (".eml", ".mht", ".mhtml") or _MAIL.match(b"\n".join(top.splitlines()))),
        ("a web page", _web_page, suffix in (".html", ".htm", ".xhtml") or _WEB_PAGE.match(top)),
    )
    return next(((kind, reader) for kind, reader, fits in kinds if fits), None)


def document_text(data: bytes, name: str) -> str:
    """The text that a person would see on opening the file."""
    kind, reader = reader_for(data, name) or ("text", decode)
    with reading(name, kind):
        text = reader(data, name)
    check_text(f"text of {name}", text, MAX_TEXT)
    return text
