"""A bill in the format asked for."""

import msgspec

from promptlint.output.escape import to_json
from promptlint.output.style import Style
from promptlint.output.usage.text import usage_lines, usage_markdown
from promptlint.output.usage.usage_json import usage_json
from promptlint.usage.bill import Bill


def render_usage(bill: Bill, output_format: str, style: Style, everything: bool) -> str:
    if output_format == "json":
        return _indented({"version": 1, **usage_json(bill)})
    if output_format == "markdown":
        return "\n".join(usage_markdown(bill))
    if output_format == "html":
        from promptlint.output.usage.page import usage_page

        return usage_page(bill)
    return "\n".join(usage_lines(bill, style, everything))


def _indented(document: object) -> str:
    """The standard library indents in Python, which takes longer than reading a large log."""
    try:
        return msgspec.json.format(to_json(document, indent=None), indent=2)
    except msgspec.DecodeError:
        # The name of a file need not be valid Unicode.
        return to_json(document)
