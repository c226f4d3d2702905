"""Tells a project generator's template, as for Cookiecutter, Copier or Yeoman, from source with a syntax error."""

import re

from promptlint.errors import UnreadableError
from promptlint.model import Span
from promptlint.project.project import Project

_TAG = re.compile(r"\{\{.*\}\}|\{%.*%\}|<%.*%>")
# A tag, `${name}`, `$name`, `@NAME@` or `%(name)s`.
_PLACEHOLDER = re.compile(_TAG.pattern + r"|\$\{?[A-Za-z_]|@\w+@|%\(\w+\)s")
# A line that holds only a tag. Its place in the code, not its own line, may be what a parser trips over.
_TAG_LINE = re.compile(r"^[ \t]*(?:\{%.*%\}|<%.*%>)[ \t]*$", re.MULTILINE)
_QUOTED = re.compile(r"""(?s:\"{3}.*?\"{3}|'{3}.*?'{3})|"[^"\n]*"|'[^'\n]*'|#.*""")


def is_template(project: Project, fault: Span) -> bool:
    """Whether the file's path has a placeholder, or its code has one where it fails to parse."""
    if _TAG.search(fault.path):
        return True
    try:
        text = project.source(fault.path).text
    except UnreadableError:
        return False
    code = _QUOTED.sub(lambda match: "\n" * match[0].count("\n"), text)
    at_fault = code.split("\n")[fault.line - 1 : fault.line]
    return bool(_TAG_LINE.search(code) or any(map(_PLACEHOLDER.search, at_fault)))
