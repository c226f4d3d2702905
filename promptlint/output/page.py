"""The shell of an HTML page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from promptlint.output.escape import for_html
from promptlint.version import __version__


def page(title: str, subtitle: str, sections: Iterable[str], legend: str) -> str:
    """`sections` are HTML; the other arguments are text."""
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    body = "\n".join(sections)
    html = f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{for_html(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{for_html(title)}</h1><p>{for_html(subtitle)}</p></header>
<main>{body}</main>
<footer>{for_html(legend)} Made by promptlint {__version__}.</footer>
<script>{script}</script>
</body>
</html>"""
    # As plain ASCII, the page survives being redirected to a file in any console's encoding.
    return html.encode("ascii", "xmlcharrefreplace").decode()


def tile_row(tiles: Iterable[tuple[str, str, str]]) -> str:
    """Each tile is a label, a figure and its unit."""
    cards = (
        f"<div><span>{for_html(label)}</span><b>{for_html(figure)}</b><span>{for_html(unit)}</span></div>"
        for label, figure, unit in tiles
    )
    return f'<div class="tiles">{"".join(cards)}</div>'
