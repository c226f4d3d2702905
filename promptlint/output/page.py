"""The shell of an HTML page that needs no other file and no network."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files

from msgspec import Struct

from promptlint.output.escape import for_html
from promptlint.version import __version__

SCRIPTS = ("page.js", "tables.js", "details.js", "treemap.js")
KEYS = "Arrow keys move within the menu, a table or a treemap."


class PageSection(Struct, frozen=True):
    """A card with an entry in the page's menu. `content` and `controls` are HTML; the rest is text."""

    title: str
    content: str
    note: str = ""
    controls: str = ""
    """What stands beside the title: a filter, or a chart's key."""
    count: int | None = None


def page(title: str, subtitle: str, blocks: Sequence[PageSection | str], legend: str) -> str:
    """A block that is a string is HTML, which stands between the sections. The other arguments are text."""
    folder = files(__package__)
    style = folder.joinpath("page.css").read_text("utf-8")
    script = "\n".join(folder.joinpath(name).read_text("utf-8") for name in SCRIPTS)
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    sections = [block for block in blocks if isinstance(block, PageSection)]
    menu = "".join(f'<a href="#{_anchor(section)}">{for_html(section.title)}</a>' for section in sections)
    body = "\n".join(_section(block) if isinstance(block, PageSection) else block for block in blocks)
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
<header><h1>{for_html(title)}</h1><p>{for_html(subtitle)}</p><nav id="menu" aria-label="Sections">{menu}</nav></header>
<main>{body}</main>
<footer>{for_html(legend)} {KEYS} Made by promptlint {__version__}.</footer>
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


def html_message(message: str) -> str:
    """With what stands between backticks set as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", for_html(message))


def color_key(entries: Iterable[tuple[str, str]]) -> str:
    """Each entry is a class that has a colour, and its label."""
    shapes = "".join(f'<span><i class="{kind}"></i>{for_html(label)}</span>' for kind, label in entries)
    return f'<span class="key">{shapes}</span>'


def _section(section: PageSection) -> str:
    count = "" if section.count is None else f" <small>{section.count:,}</small>"
    note = f'<p class="note">{html_message(section.note)}</p>' if section.note else ""
    return (
        f'<section id="{_anchor(section)}"><div class="bar"><div><h2>{for_html(section.title)}{count}</h2>{note}</div>'
        f"{section.controls}</div>{section.content}</section>"
    )


def _anchor(section: PageSection) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", section.title.lower()))
