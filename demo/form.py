"""The page's choice of schemes and their settings, written from the table of schemes."""

from html import escape

from pasa_core.schemes import DEFAULT_SCHEME, SCHEMES
from pasa_core.schemes.base import Scheme


def _radio(scheme: Scheme) -> str:
    checked = " checked" if scheme is DEFAULT_SCHEME else ""
    box = f'<input type="radio" name="scheme" value="{scheme.name}"{checked}>'
    return f'<label title="{escape(scheme.summary)}">{box}<span>{scheme.name}</span></label>'


def _fields(scheme: Scheme) -> str:
    """Each field has its setting's name as its id, and the default as its first value."""
    fields = [f"<h2>The {scheme.name} scheme</h2>"]
    if scheme.offered_sizes:
        sizes = (
            f"<option{' selected' * (size == scheme.default_size)}>{size}</option>" for size in scheme.offered_sizes
        )
        fields.append(
            f'<label>Clusters, K<select id="clusters" data-scheme="{scheme.name}">{"".join(sizes)}</select></label>'
        )
    for name, rule in scheme.settings().items():
        limits = f'min="{rule.low}" max="{rule.high}" step="{1 if isinstance(rule.default, int) else 0.05}"'
        box = f'<input id="{name}" data-scheme="{scheme.name}" type="number" {limits} value="{rule.default}">'
        fields.append(f'<label title="{escape(rule.help)}">{escape(rule.label)}{box}</label>')
    return "".join(fields)


def page_template(html: str) -> str:
    html = html.replace("<!-- schemes -->", "".join(map(_radio, SCHEMES.values())))
    return html.replace("<!-- their settings -->", "".join(map(_fields, SCHEMES.values())))
