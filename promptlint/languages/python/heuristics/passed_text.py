"""Guesses from its source whether a call to a wrapper passes any text, so that the other calls need no parsing."""

import re

from promptlint.languages.python.outline import Statement

# In blanked code: a string of some length, a constant, or a name for a prompt or tools.
_MAY_HOLD_TEXT = re.compile(r'"~{30}|[A-Z]{4}|prompt|template|tool|self\.')
_GIVES_TEXT = re.compile(r"""["'][^"'\n]* [^"'\n]* |"{3}|\b_?[A-Z]{4}|(?i:system|prompt|template|tool)""")


def may_pass_text(call: Statement) -> bool:
    if _MAY_HOLD_TEXT.search(call.code):
        return True
    # Or one of its variables was given some, earlier in the function.
    names = set(re.findall(r"[(,=]\s*(\w+)\s*(?=[,)])", call.code))
    earlier = [writer for name in names for writer in call.scope.writers(name) if writer.start < call.start]
    return any(_GIVES_TEXT.search(call.outline.source.text, writer.start, writer.end) for writer in earlier)
