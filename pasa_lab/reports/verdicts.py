"""One offline page with the verdict on each text of a batch. It shows no word's evidence, so it gives away no key."""

from html import escape
from pathlib import Path

from pasa_core import Detection
from pasa_core.storage import write_whole

from .pages import STYLE

TITLE = "PASA verdicts"
CONTEXT, MOST_QUOTED = 200, 6000  # characters around a passage, and of it
MOST_ROWS = 20_000  # with no watermark; further ones are only counted
_STYLE = """td{vertical-align:top}
td:first-child,td:last-child{white-space:normal;overflow-wrap:anywhere;min-width:12rem}
th button{font:inherit;border:0;background:none;padding:0;cursor:pointer}
[aria-sort=ascending] button::after{content:" ▲"}[aria-sort=descending] button::after{content:" ▼"}
.found{font-weight:600;color:#0b7a55}blockquote{white-space:pre-wrap;margin:.6rem 0}
mark{background:#e3f6ee;outline:1.5px solid #0b7a55}"""


def _passage(text: str, start: int, end: int) -> str:
    inside = text[start:end]
    if len(inside) > MOST_QUOTED:
        inside = f"{inside[: MOST_QUOTED // 2]} […] {inside[-MOST_QUOTED // 2 :]}"
    before, after = escape(text[max(start - CONTEXT, 0) : start]), escape(text[end : end + CONTEXT])
    quoted = f"<blockquote dir=auto>{before}<mark>{escape(inside)}</mark>{after}</blockquote>"
    return f"<details><summary>Characters {start:,} to {end:,}</summary>{quoted}</details>"


class Report:
    def __init__(self, fpr: float) -> None:
        self.fpr = fpr
        self.rows: list[tuple[float, str]] = []
        self.faults: list[str] = []
        self.checked = self.too_short = self.found = 0

    def add(self, name: str, text: str, found: Detection) -> None:
        self.checked += 1
        self.too_short += found.too_short
        self.found += found.watermarked
        if not found.watermarked and len(self.rows) >= MOST_ROWS:
            return
        whose = [found.key_name or found.key_fingerprint, found.recipient] if found.watermarked else []
        shared = f"<br>{found.shared_words:,} words that many texts share were left out" if found.shared_words else ""
        cells = [
            f"<td>{escape(name)}",
            f"<td class={'found' if found.watermarked else 'none'}>{found.verdict}{shared}",
            f'<td data-number="{found.log10_p:.3f}">{found.p_value:.2g}',
            f'<td data-number="{found.scored}">{found.scored:,}',
            f"<td>{escape(', for '.join(filter(None, whose)))}",
            f"<td>{''.join(_passage(text, *own) for own in found.parts)}",
        ]
        self.rows.append((found.log10_p, "".join(["<tr>", *cells])))

    def save(self, path: Path) -> None:
        expected = (self.checked - self.too_short) * self.fpr
        summary = (
            f"A watermark was found in {self.found:,} of {self.checked:,} texts; {self.too_short:,} were too short to "
            f"tell. At a false-alarm rate of {self.fpr:g}, expect up to {expected:,.3g} false alarms among so many. "
            "Finding no watermark does not show that a person wrote a text."
        )
        if unlisted := self.checked - len(self.rows):
            summary += f" {unlisted:,} texts with no watermark are not listed."
        headings = "".join(f"<th><button>{name}</button>" for name in ("Text", "Verdict", "p", "Words scored", "Key"))
        rows = "\n".join(row for _, row in sorted(self.rows, key=lambda own: own[0]))
        faults = "".join(f"<li>{escape(fault)}" for fault in self.faults)
        page = (
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{TITLE}</title>'
            f"<style>{STYLE}{_STYLE}</style><h1>{TITLE}</h1><p>{summary}</p>"
            f"{faults and f'<h2>Not checked</h2><ul>{faults}</ul>'}"
            f"<table><thead><tr>{headings}<th>Marked passages<tbody>{rows}</table>"
            f"<script type=module>{Path(__file__).with_name('sort.js').read_text('utf-8')}</script>"
        )
        write_whole(path, page.encode(errors="replace"))
